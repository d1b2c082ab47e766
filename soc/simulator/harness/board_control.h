// The socket through which ../board.py controls the board. The response to each request is one byte: the LED mask.
#pragma once

#include <sys/socket.h>

#include <cstdint>

class BoardControl {
public:
    struct Request {
        uint8_t button_mask, switch_mask;
        // In 1/128 degree Celsius.
        int16_t temperature;
        // The simulated time to pass before the response.
        uint32_t wait_ms;
    };

    explicit BoardControl(int socket) : socket(socket) {}

    // Returns false if no request is pending.
    bool receive_request(Request &request) {
        return recv(socket, &request, sizeof request, MSG_DONTWAIT) == sizeof request;
    }
    void send_response(uint8_t led_mask) { send(socket, &led_mask, 1, 0); }

    const int socket;
};
