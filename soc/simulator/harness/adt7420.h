// A pin-level model of the ADT7420, from Analog Devices' data sheet, at the address of a Pmod TMP2 with no jumpers.
//
// The INT and CT pins do not reach the Pmod header, so they and their fault queue are omitted. The model has no
// measurement error.
#pragma once

#include <array>
#include <cstdint>

// Times are in picoseconds, and temperatures in 1/128 degree Celsius.
class Adt7420Registers {
public:
    Adt7420Registers() { reset(0); }

    void set_temperature(int16_t value, uint64_t now) {
        update_conversions(now);
        temperature = value;
    }

    // Returns false to NACK the address. No conversion ends during a transfer, so both bytes belong to one result.
    bool begin_transfer(uint64_t now) {
        update_conversions(now);
        cursor = pointer;
        expects_pointer = true;
        return now >= reset_end_time;
    }

    uint8_t read_byte() {
        uint8_t address = cursor++, value = address <= ID ? registers[address] : 0;
        if (address == STATUS) registers[STATUS] &= NOT_READY;
        if (address < STATUS) registers[STATUS] |= NOT_READY;
        return value;
    }

    void write_byte(uint8_t value, uint64_t now) {
        if (expects_pointer) {
            expects_pointer = false;
            cursor = pointer = value;
            if (pointer == SOFTWARE_RESET) reset(now + MILLISECOND / 5);
            return;
        }
        uint8_t address = cursor++, old_mode = get_mode();
        if (address < CONFIGURATION || address >= ID) return;
        registers[address] = value;
        if (address == CONFIGURATION && (get_mode() != CONTINUOUS || old_mode != CONTINUOUS)) {
            if (get_mode() == ONE_SHOT || get_mode() == ONE_SPS) registers[STATUS] |= NOT_READY;
            conversion_end_time = now + (get_mode() == ONE_SPS ? 60 * MILLISECOND : CONVERSION_TIME);
        }
    }

private:
    static constexpr uint64_t MILLISECOND = 1000000000, CONVERSION_TIME = 240 * MILLISECOND;
    enum : uint8_t { STATUS = 2, CONFIGURATION, HIGH, LOW = 6, CRITICAL = 8, HYSTERESIS = 10, ID, SOFTWARE_RESET = 0x2f };
    enum : uint8_t { CONTINUOUS = 0x00, ONE_SHOT = 0x20, ONE_SPS = 0x40, SHUTDOWN = 0x60 };
    enum : uint8_t { COMPARATOR = 0x10, SIXTEEN_BITS = 0x80, NOT_READY = 0x80 };

    void reset(uint64_t end_time) {
        registers = {0, 0, NOT_READY, 0, 0x20, 0x00, 0x05, 0x00, 0x49, 0x80, 0x05, 0xcb};
        pointer = limit_flags = 0;
        reset_end_time = end_time;
        // The first conversion is shorter.
        conversion_end_time = end_time + 6 * MILLISECOND;
    }

    uint8_t get_mode() const { return registers[CONFIGURATION] & SHUTDOWN; }
    int get_limit(uint8_t address) const { return int16_t(registers[address] << 8 | registers[address + 1]); }

    void update_conversions(uint64_t now) {
        if (get_mode() == SHUTDOWN || now < conversion_end_time) return;
        convert_temperature();
        uint64_t period = get_mode() == ONE_SPS ? 1000 * MILLISECOND : CONVERSION_TIME;
        conversion_end_time += ((now - conversion_end_time) / period + 1) * period;
        if (get_mode() == ONE_SHOT) registers[CONFIGURATION] |= SHUTDOWN;
    }

    void convert_temperature() {
        bool is_16_bit = registers[CONFIGURATION] & SIXTEEN_BITS;
        int result = is_16_bit ? temperature : temperature & ~7;
        auto get_hysteresis = [&](unsigned flag) { return limit_flags & flag ? 128 * (registers[HYSTERESIS] & 15) : 0; };
        limit_flags = (result < get_limit(LOW) + get_hysteresis(1)) |
                      (result > get_limit(HIGH) - get_hysteresis(2)) << 1 |
                      (result > get_limit(CRITICAL) - get_hysteresis(4)) << 2;
        if (!is_16_bit && registers[CONFIGURATION] & COMPARATOR) result |= limit_flags;
        registers[0] = result >> 8, registers[1] = result;
        registers[STATUS] = limit_flags << 4;
    }

    std::array<uint8_t, ID + 1> registers;
    // A transfer starts at the pointer, and its bytes advance only the cursor.
    uint8_t pointer, cursor = 0;
    bool expects_pointer = false;
    // The limits that the last result exceeded, from bit 0 up: low, high, critical.
    uint8_t limit_flags;
    int16_t temperature = 25 * 128;
    uint64_t conversion_end_time, reset_end_time;
};

class Adt7420 : public Adt7420Registers {
public:
    // `scl` and `sda` are the bus levels. Returns true while the sensor pulls SDA low.
    bool step(bool scl, bool sda, uint64_t now) {
        if (scl && previous_scl && sda != previous_sda) {
            state = sda ? IDLE : RECEIVING_ADDRESS;
            bit_count = 0;
        } else if (state != IDLE && scl && !previous_scl) {
            sample_sda(sda);
        } else if (state != IDLE && !scl && previous_scl) {
            drive_sda(now);
        }
        previous_scl = scl, previous_sda = sda;
        return is_pulling_sda;
    }

private:
    static constexpr uint8_t ADDRESS = 0x4b;

    void sample_sda(bool sda) {
        if (++bit_count <= 8)
            shift_register = shift_register << 1 | sda;
        else if (state == TRANSMITTING && sda)
            state = IDLE;
    }

    void drive_sda(uint64_t now) {
        if (bit_count == 8) {
            is_pulling_sda = state != TRANSMITTING && receive_byte(now);
            return;
        }
        if (bit_count == 9) {
            bit_count = 0;
            if (state == TRANSMITTING) shift_register = read_byte();
        }
        is_pulling_sda = state == TRANSMITTING && !(shift_register & 0x80);
    }

    // Returns true to acknowledge the byte in `shift_register`.
    bool receive_byte(uint64_t now) {
        if (state == RECEIVING_DATA)
            write_byte(shift_register, now);
        else if (shift_register >> 1 == ADDRESS && begin_transfer(now))
            state = shift_register & 1 ? TRANSMITTING : RECEIVING_DATA;
        else
            state = IDLE;
        return state != IDLE;
    }

    enum { IDLE, RECEIVING_ADDRESS, RECEIVING_DATA, TRANSMITTING } state = IDLE;
    // The rising edges of SCL in this byte. The ninth bit_count the acknowledge bit.
    unsigned bit_count = 0;
    uint8_t shift_register = 0;
    bool previous_scl = true, previous_sda = true, is_pulling_sda = false;
};
