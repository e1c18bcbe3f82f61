#pragma once

#include <string>
#include <string_view>

#include "host/descriptor.hpp"
#include "util/result.hpp"

// The writing half of the machine, which repairs use. Each call is atomic, and on disk when it returns.
// `scratch` is an unused path in the target's folder; a killed process may leave a file there.
namespace cuwhy::host {

// Keeps the mode, owner and extended attributes, and fails rather than lose them or overwrite anything but
// `expected`. `path` must be free of links.
Result<Done> replace_contents(const std::string& path, std::string_view expected, std::string_view bytes,
                              const std::string& scratch);
// Readable only by the user.
Result<Done> write_private(const std::string& path, std::string_view bytes, const std::string& scratch);
Result<Done> make_private_folders(const std::string& path);
// A new private one; empty if none could be made.
std::string make_temporary_folder();
// Fails if `to` exists.
Result<Done> move_to_new_name(const std::string& from, const std::string& to);
// Succeeds if it is already absent.
Result<Done> remove_file(const std::string& path);

// These two are neither atomic nor sure to succeed. No link is followed out of the tree.
void remove_tree(const std::string& path);
bool empty_file(const std::string& path);

// Waits for other holders. The lock ends with the descriptor, or with the process.
Result<Descriptor> lock_file(const std::string& path);
// Letters that no other process is using.
std::string unique_token();

}  // namespace cuwhy::host
