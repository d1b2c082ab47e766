// An ATM terminal, whose bank is the paired peer. The link authenticates both, encrypts every message, and rejects
// altered or replayed ones, so this app needs no cryptography.
//
// SW1 and SW0 are the card's number, SW3 and SW2 choose the amount, and four presses of BTN1 to BTN3 are the PIN.
#include <eccsoc.h>
#include <string.h>

#define VERSION 1
#define PIN_DIGITS 4
// The timeout for the customer's next button press, and for the bank's response.
#define TIMEOUT_MS 10000

enum { LED_ENTRY = 1, LED_WAITING = 2, LED_CASH = 4, LED_REJECTED = 8 };
enum { APPROVED };

// Little-endian, with no padding. bank.py has the same layout.
typedef struct {
    uint8_t version, card;
    uint16_t amount;
    uint32_t serial;
} withdrawal;

typedef struct {
    withdrawal details;
    char pin[PIN_DIGITS];
} withdrawal_request;

typedef struct {
    withdrawal details;
    uint32_t outcome, balance;
} bank_response;

static withdrawal_request pending;
static unsigned digit_count;
static bool is_waiting;
static uint32_t withdrawal_count;

// Shows a state on the LEDs, and restarts the timeout, which app_tick handles.
static void show_state(unsigned led_mask)
{
    node_set_leds(led_mask);
    node_tick_every(TIMEOUT_MS);
}

static void wipe_pin(void)
{
    memset(pending.pin, 0, sizeof pending.pin);
    digit_count = 0;
}

void app_press(unsigned button)
{
    static const uint16_t amounts[] = {20, 50, 100, 200};
    if (is_waiting)
        return;
    pending.pin[digit_count++] = '0' + button;
    show_state(LED_ENTRY);
    if (digit_count < PIN_DIGITS)
        return;

    unsigned switches = node_switches();
    pending.details = (withdrawal){VERSION, switches & 3, amounts[switches >> 2], ++withdrawal_count};
    is_waiting = node_send(&pending, sizeof pending);
    wipe_pin();
    show_state(is_waiting ? LED_WAITING : LED_REJECTED);
    if (!is_waiting)
        node_log("out of service: no bank is connected");
}

// Replies with one byte: 1 if cash was dispensed. It dispenses only for the pending withdrawal, and only once.
size_t app_request(uint8_t *reply, const uint8_t *request, size_t size)
{
    bank_response response;
    reply[0] = 0;
    if (!is_waiting || size != sizeof response || memcmp(request, &pending.details, sizeof pending.details) != 0)
        return 1;
    memcpy(&response, request, sizeof response);
    is_waiting = false;
    if (response.outcome == APPROVED) {
        reply[0] = 1;
        node_log("dispensed %u; the balance is %lu", response.details.amount, response.balance);
    } else {
        node_log("rejected");
    }
    show_state(reply[0] ? LED_CASH : LED_REJECTED);
    return 1;
}

void app_tick(void)
{
    if (is_waiting)
        node_log("cancelled: the bank did not respond");
    is_waiting = false;
    wipe_pin();
    node_set_leds(0);
}
