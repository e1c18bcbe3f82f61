#include "host/net/server_loop.hpp"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <event2/keyvalq_struct.h>
#include <event2/listener.h>
#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "util/deadline.hpp"
#include "util/text.hpp"

namespace cuwhy::host {
namespace {

constexpr std::size_t kHeadersLimit = std::size_t{32} << 10;
// A loop holds this many bodies of the largest size, in part, before it turns large ones away.
constexpr std::size_t kBodiesInFlight = 8;
constexpr timeval kReviewPeriod{.tv_sec = 0, .tv_usec = 20'000};
constexpr const char* kTookTooLong = "the request took longer than the server's --timeout";

// libevent gives a buffer's callback one argument, which the connection takes.
thread_local ServerLoop* running_loop = nullptr;

std::string_view or_empty(const char* text) {
    return text ? text : "";
}

HttpRequest read_request(evhttp_request* raw) {
    const auto command = evhttp_request_get_command(raw);
    const auto* uri = evhttp_request_get_evhttp_uri(raw);
    auto* body = evhttp_request_get_input_buffer(raw);
    HttpRequest request{
        .method = command == EVHTTP_REQ_GET    ? "GET"
                  : command == EVHTTP_REQ_HEAD ? "HEAD"
                  : command == EVHTTP_REQ_POST ? "POST"
                                               : "",
        .path = or_empty(evhttp_uri_get_path(uri)),
        .query = or_empty(evhttp_uri_get_query(uri)),
        .body = {reinterpret_cast<const char*>(evbuffer_pullup(body, -1)), evbuffer_get_length(body)}};
    for (auto* line = evhttp_request_get_input_headers(raw)->tqh_first; line; line = line->next.tqe_next) {
        const auto [entry, is_first] = request.headers.try_emplace(lower(line->key), line->value);
        if (!is_first) entry->second.append(",").append(line->value);
    }
    return request;
}

bool is_closed(bufferevent* connection) {
    bufferevent_event_cb on_event = nullptr;
    bufferevent_getcb(connection, nullptr, nullptr, &on_event, nullptr);
    return on_event == nullptr;
}

// Out of descriptors, accept() would fail in a tight loop.
void rest_listener(evconnlistener* listener, void*) {
    constexpr timeval kRest{.tv_sec = 0, .tv_usec = 200'000};
    evconnlistener_disable(listener);
    const auto resume = [](SocketNumber, short, void* resting) {
        evconnlistener_enable(static_cast<evconnlistener*>(resting));
    };
    event_base_once(evconnlistener_get_base(listener), -1, EV_TIMEOUT, resume, listener, &kRest);
}

}  // namespace

ServerLoop::ServerLoop(const ServerOptions& options, const HttpHandler& handler)
    : options_(options),
      handler_(handler),
      base_(event_base_new(), event_base_free),
      http_(base_ ? evhttp_new(base_.get()) : nullptr, evhttp_free),
      review_(nullptr, event_free) {}

bool ServerLoop::attach(SocketNumber listener, SocketNumber stop) {
    if (!http_) return false;
    const auto review = [](SocketNumber, short, void* loop) {
        static_cast<ServerLoop*>(loop)->review_arrivals();
    };
    review_.reset(evtimer_new(base_.get(), review, this));
    if (!review_) return false;
    evhttp_set_max_headers_size(http_.get(), kHeadersLimit);
    evhttp_set_max_body_size(http_.get(), static_cast<ev_ssize_t>(options_.body_limit));
    // A little later than ours, since libevent closes without a status.
    const timeval idle{.tv_sec = static_cast<long>(options_.patience.count()), .tv_usec = 200'000};
    evhttp_set_timeout_tv(http_.get(), &idle);
    evhttp_set_bevcb(http_.get(), open_connection, nullptr);
    evhttp_set_gencb(http_.get(), on_request, this);

    auto* acceptor = evconnlistener_new(base_.get(), nullptr, nullptr, LEV_OPT_CLOSE_ON_EXEC, 0, listener);
    if (!acceptor || !evhttp_bind_listener(http_.get(), acceptor)) return false;
    evconnlistener_set_error_cb(acceptor, rest_listener);
    const auto finish = [](SocketNumber, short, void* base) {
        event_base_loopbreak(static_cast<event_base*>(base));
    };
    return event_base_once(base_.get(), stop, EV_READ, finish, base_.get(), nullptr) == 0;
}

void ServerLoop::run() {
    running_loop = this;
    event_base_dispatch(base_.get());
}

bufferevent* ServerLoop::open_connection(event_base* base, void*) {
    // An Arrival keeps its events alive, and those must not outlast the socket.
    auto* connection = bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE);
    if (!connection) return nullptr;
    evbuffer_add_cb(bufferevent_get_input(connection), on_bytes, connection);
    evbuffer_add_cb(bufferevent_get_output(connection), on_reply_bytes, connection);
    return connection;
}

void ServerLoop::on_bytes(evbuffer*, const evbuffer_cb_info* change, void* connection) {
    auto* sender = static_cast<bufferevent*>(connection);
    if (change->n_added == 0) return;
    auto& self = *running_loop;
    if (!self.arrivals_.contains(sender)) {
        bufferevent_incref(sender);
        self.arrivals_.emplace(sender,
                               Arrival{{sender, bufferevent_decref}, std::chrono::steady_clock::now()});
    }
    self.arrivals_.at(sender).size += change->n_added;
    if (evtimer_pending(self.review_.get(), nullptr) == 0) evtimer_add(self.review_.get(), &kReviewPeriod);
}

// libevent sends the 413 by itself and has no hook for it, but writes the status line in one piece.
void ServerLoop::on_reply_bytes(evbuffer* output, const evbuffer_cb_info* change, void* connection) {
    constexpr std::string_view kTooLarge = " 413 ";
    if (change->orig_size > 0 || evbuffer_search(output, kTooLarge.data(), kTooLarge.size(), nullptr).pos < 0)
        return;
    running_loop->linger(bufferevent_getfd(static_cast<bufferevent*>(connection)));
    running_loop->arrivals_.erase(static_cast<bufferevent*>(connection));
}

void ServerLoop::linger(SocketNumber original) {
    auto copy = duplicate(original);
    const auto socket = copy.get();
    if (!copy) return;
    refused_[socket] = {std::move(copy), std::chrono::steady_clock::now()};
    drain(socket, EV_READ, this);
}

void ServerLoop::drain(SocketNumber socket, short events, void* loop) {
    auto& self = *static_cast<ServerLoop*>(loop);
    const timeval patience{.tv_sec = static_cast<long>(self.options_.patience.count())};
    const bool sending = drop_input(socket) && (events & EV_READ) != 0;
    const bool in_time =
        std::chrono::steady_clock::now() - self.refused_[socket].since <= self.options_.patience;
    if (!sending || !in_time ||
        event_base_once(self.base_.get(), socket, EV_READ, drain, loop, &patience) != 0)
        self.refused_.erase(socket);
}

// The oldest have the first claim to memory.
void ServerLoop::review_arrivals() {
    std::erase_if(arrivals_, [](const auto& entry) { return is_closed(entry.first); });
    std::vector<std::pair<std::chrono::steady_clock::time_point, bufferevent*>> by_age;
    by_age.reserve(arrivals_.size());
    for (const auto& [connection, arrival] : arrivals_) by_age.emplace_back(arrival.since, connection);
    std::ranges::sort(by_age);
    std::size_t room = kBodiesInFlight * options_.body_limit;
    for (const auto& [since, connection] : by_age) {
        const auto size = arrivals_.at(connection).size;
        if (std::chrono::steady_clock::now() - since > options_.patience) {
            turn_away(connection, 408, kTookTooLong);
        } else if (size > room && size > kHeadersLimit) {
            turn_away(connection, 503, "the server holds too many uploads; try again");
        } else {
            room -= std::min(room, size);
        }
    }
    if (!arrivals_.empty()) evtimer_add(review_.get(), &kReviewPeriod);
}

// libevent can answer only a request that has come whole.
void ServerLoop::turn_away(bufferevent* connection, int status, const char* why) {
    const auto socket = bufferevent_getfd(connection);
    if (evbuffer_get_length(bufferevent_get_output(connection)) == 0) {
        const auto response = options_.refusal(status, {why});
        auto head =
            fmt::format("HTTP/1.1 {} {}\r\ncontent-length: {}\r\nconnection: close\r\n", status,
                        status == 408 ? "Request Timeout" : "Service Unavailable", response.body.size());
        for (const auto& [name, value] : response.headers) head += fmt::format("{}: {}\r\n", name, value);
        send_at_once(socket, head + "\r\n" + response.body);
        linger(socket);
    }
    bufferevent_trigger_event(connection, BEV_EVENT_READING | BEV_EVENT_EOF, 0);
    arrivals_.erase(connection);
}

void ServerLoop::on_request(evhttp_request* request, void* loop) {
    auto& self = *static_cast<ServerLoop*>(loop);
    auto* connection = evhttp_connection_get_bufferevent(evhttp_request_get_connection(request));
    const auto arrival = self.arrivals_.extract(connection);
    const Deadline deadline((arrival ? arrival.mapped().since : std::chrono::steady_clock::now()) +
                            self.options_.patience);
    HttpResponse response;
    try {
        response = self.handler_(read_request(request));
    } catch (const std::exception& error) {  // it must not unwind through C
        response = self.options_.refusal(500, {std::string("internal error: ") + error.what()});
    }
    event_base_update_cache_time(self.base_.get());  // or the time to send the reply would be up already
    if (Deadline::has_passed()) response = self.options_.refusal(503, {kTookTooLong});
    auto* headers = evhttp_request_get_output_headers(request);
    for (const auto& [name, value] : response.headers)
        evhttp_add_header(headers, name.c_str(), value.c_str());
    if (evhttp_request_get_command(request) != EVHTTP_REQ_HEAD)
        evbuffer_add(evhttp_request_get_output_buffer(request), response.body.data(), response.body.size());
    evhttp_send_reply(request, response.status, nullptr, nullptr);
}

}  // namespace cuwhy::host
