#pragma once

#include <memory>

#include "host/net/server.hpp"
#include "host/net/sockets.hpp"

struct bufferevent;
struct evbuffer;
struct evbuffer_cb_info;
struct event_base;
struct evhttp;
struct evhttp_request;

namespace cuwhy::host {

// One thread's share of a server's connections, on libevent. A slow client costs it no thread.
class ServerLoop {
public:
    ServerLoop(const ServerOptions& options, const HttpHandler& handler);

    // Neither socket is owned. The loop ends when `stop` becomes readable.
    bool attach(SocketNumber listener, SocketNumber stop);
    void run();

private:
    // A request of which only a part has come. libevent limits pauses only, so a drip would never end.
    struct Arrival {
        const bufferevent* connection = nullptr;
        std::chrono::steady_clock::time_point since;
        std::chrono::steady_clock::time_point last;
        std::size_t size = 0;
    };

    // A client that was told 413 while still sending. Closing on it now would reset the connection before
    // it read the reply, so what it sends is dropped until it stops.
    struct Refused {
        Socket socket;
        std::chrono::steady_clock::time_point since;
    };

    static bufferevent* open_connection(event_base* base, void* loop);
    static void on_bytes(evbuffer* input, const evbuffer_cb_info* change, void* connection);
    static void on_reply_bytes(evbuffer* output, const evbuffer_cb_info* change, void* connection);
    static void drain(SocketNumber socket, short events, void* loop);
    static void on_request(evhttp_request* request, void* loop);
    bool tolerates(bufferevent* connection, std::size_t added);

    const ServerOptions& options_;
    const HttpHandler& handler_;
    std::map<SocketNumber, Arrival> arrivals_;
    std::map<SocketNumber, Refused> refused_;
    std::unique_ptr<event_base, void (*)(event_base*)> base_;
    std::unique_ptr<evhttp, void (*)(evhttp*)> http_;
};

}  // namespace cuwhy::host
