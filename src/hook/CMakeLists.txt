# What `run` puts into the job's Pythons. cuwhy carries these files inside itself.
add_library(hook_handlers MODULE handlers.cpp)
# It is loaded into other people's processes, so it may bring no runtime along.
target_compile_options(hook_handlers PRIVATE -O2 -g0 -fno-sanitize=all -fno-exceptions -fvisibility=hidden)
target_link_options(hook_handlers PRIVATE -fno-sanitize=all -static-libgcc -s LINKER:-z,now)
