#pragma once

#include <memory>

#include "host/net/server.hpp"
#include "host/net/sockets.hpp"

struct bufferevent;
struct evbuffer;
struct evbuffer_cb_info;
struct event;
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
        std::unique_ptr<bufferevent, int (*)(bufferevent*)>
            reference;  // libevent does not tell when it closes
        std::chrono::steady_clock::time_point since;
        std::size_t size = 0;
    };

    // A client that was refused while still sending. Closing on it now would reset the connection before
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
    void review_arrivals();
    void turn_away(bufferevent* connection, int status, const char* why);
    void linger(SocketNumber socket);

    const ServerOptions& options_;
    const HttpHandler& handler_;
    std::map<SocketNumber, Refused> refused_;
    std::unique_ptr<event_base, void (*)(event_base*)> base_;
    std::unique_ptr<evhttp, void (*)(evhttp*)> http_;
    std::unique_ptr<event, void (*)(event*)> review_;
    std::map<bufferevent*, Arrival> arrivals_;
};

}  // namespace cuwhy::host
