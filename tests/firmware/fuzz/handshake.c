// Fuzzes the node's handshake in both roles. The peer mixes valid messages with altered, replayed and arbitrary ones.
#include "apps/node/session.h"
#include "hal/gpio.h"
#include "hardware.h"
#include "peer.h"

static wire_message next, recorded;

// The peer's final message of the latest handshake. No other message may start a session.
static struct {
    wire_message message;
    noise_session keys;
    uint32_t fingerprint[BLAKE2S_WORDS];
    bool is_ready, is_used, requests_pairing;
} final_message;
static bool is_recorded_final;
static noise_session session;

static void mark_final_message_ready(bool requests_pairing)
{
    memcpy(final_message.fingerprint, peer.fingerprint, sizeof final_message.fingerprint);
    final_message.is_ready = true, final_message.is_used = false, final_message.requests_pairing = requests_pairing;
    is_recorded_final = false;
}

static void send_and_check(const wire_message *sent, bool is_final)
{
    const uint8_t *fingerprint = (const uint8_t *)final_message.fingerprint;
    unsigned old_session_count = board.session_count, old_write_count = flash.write_count;
    bool is_known = peers_contain(fingerprint), is_new_node = peers_has_never_paired();
    bool may_pair = final_message.requests_pairing && (is_new_node || board.buttons & GPIO_PAIR_BUTTON);
    wire_send(sent);
    assert(flash.write_count == old_write_count || (is_final && may_pair && !is_known));
    if (board.session_count == old_session_count)
        return;
    assert(is_final && !final_message.is_used && (is_known || may_pair || is_new_node));
    assert(is_known || may_pair ? memcmp(session_get_peer(), fingerprint, WIRE_FINGERPRINT_BYTES) == 0
                                : !session_get_peer());
    final_message.is_used = true, session = final_message.keys;
    // The node's first encrypted message shows that it has the same keys.
    wire_message *first = sent->type == TYPE_FINISH ? &reply : &device_request;
    assert(noise_open(first->bytes, first->size, &session, first != &reply, 0));
}

static void send_mutated(bool is_final)
{
    if (choose_rare())
        next.nonce = choose_below(4);
    is_final &= !maybe_tamper(&next);
    if (choose_below(2))
        recorded = next, is_recorded_final = is_final;
    send_and_check(&next, is_final);
}

static void initiate_handshake(void)
{
    uint8_t intent[WIRE_FRAGMENT_BYTES] = {choose_below(4)};
    size_t size = choose_rare() ? choose_payload(intent, sizeof intent) : 1;
    peer_begin(choose_below(256));
    peer_write_hello(&next, choose_below(2) ? peer_get_ticket() : choose_below(4),
                     choose_rare() ? choose_below(512) : 0);
    send_mutated(false);
    if (peer_write_finish(&final_message.message, &final_message.keys, intent, size))
        mark_final_message_ready(size == 1 && intent[0] == INTENT_PAIR);
}

static void respond_to_hello(void)
{
    if (device_request.type != TYPE_HELLO)
        return;
    peer_begin(choose_below(256));
    noise_read_1(&peer.noise, device_request.bytes, device_request.size);
    next.type = TYPE_HELLO | WIRE_REPLY_FLAG, next.nonce = device_request.nonce;
    next.size = NOISE_MESSAGE_2_BYTES + (choose_rare() ? choose_below(512) : 0);
    assert(noise_write_2(&peer.noise, next.bytes, next.size));
    send_mutated(false);
    if (device_request.type != TYPE_FINISH)
        return;
    assert(noise_read_3(&peer.noise, device_request.bytes, device_request.size));
    noise_split(&final_message.keys, &peer.noise, false);
    final_message.message.type = TYPE_FINISH | WIRE_REPLY_FLAG, final_message.message.nonce = device_request.nonce;
    final_message.message.size = AEAD_TAG_BYTES;
    noise_seal(final_message.message.bytes, 0, &final_message.keys, 0, 0);
    mark_final_message_ready(false);
}

static void reply_to_data(void)
{
    next.type = TYPE_DATA | WIRE_REPLY_FLAG, next.nonce = device_request.nonce;
    next.size = choose_payload(next.bytes, WIRE_MAX_PLAINTEXT_BYTES) + AEAD_TAG_BYTES;
    noise_seal(next.bytes, next.size - AEAD_TAG_BYTES, &session, next.nonce, 0);
    send_mutated(false);
}

static void send_arbitrary_message(void)
{
    next.type = choose_below(256);
    next.nonce =
        choose_below(2) ? choose_below(4) : choose_below(2) ? device_request.nonce : final_message.message.nonce;
    next.size = choose_payload(next.bytes, sizeof next.bytes);
    send_and_check(&next, false);
}

void fuzz_one_input(void)
{
    accelerator.self_test = choose_rare() ? choose_below(3) : SELF_TEST_PASSED;
    flash.operations_until_failure = choose_rare() ? choose_below(512) : 0;
    accelerator.noise_fault = choose_rare();
    board_boot(node_main);
    while (has_input_left()) {
        switch (choose_below(10)) {
        case 0:
            initiate_handshake();
            break;
        case 1:
            next.type = TYPE_CONNECT, next.nonce = choose_below(2) ? peer_get_ticket() : choose_below(4), next.size = 0;
            send_mutated(false);
            break;
        case 2:
            respond_to_hello();
            break;
        case 3:
            next = final_message.message;
            send_mutated(final_message.is_ready);
            break;
        case 4:
            send_and_check(&recorded, is_recorded_final);
            break;
        case 5:
            reply_to_data();
            break;
        case 6:
            session_queue_message(next.bytes, choose_below(WIRE_MAX_PLAINTEXT_BYTES + 2));
            board_feed(NULL, 0);
            break;
        case 7:
            send_arbitrary_message();
            break;
        case 8:
            board.milliseconds += 50 * choose_below(256), board.buttons = choose_below(2);
            board_feed(NULL, 0);
            break;
        default:
            accelerator.noise_fault |= choose_rare();
            flash.operations_until_failure = choose_below(256);
        }
    }
    assert(application_call_count == 0);
    // After any input, a node without hardware faults still completes a handshake, and admits exactly its paired peers.
    if (accelerator.self_test == SELF_TEST_PASSED && !accelerator.noise_fault && storage_get_state() == STORAGE_OK) {
        bool is_admitted = peer_connect(&session, 0, INTENT_PAIRED);
        assert(is_admitted == peers_contain((const uint8_t *)peer.fingerprint));
    }
}
