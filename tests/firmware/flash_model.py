"""The flash chip and the flash controller, as native/fake_flash.c sees them."""

import random
import struct

from eccsoc.gateware.secure_flash.partition_table import BLOCK_BYTES, IDENTITY, KEY
from eccsoc.gateware.secure_flash.registers import IDENTITY_SLOT, RECORD_LENGTH_INDEX, RECORD_WORDS, Operation

BLANK = 0xFFFFFFFF
#: A record, its two flags, and two words that show what a torn erase does to the rest of the block.
MODELLED_WORDS = RECORD_WORDS + 4
BLOCK_WORDS = BLOCK_BYTES // 4
KEY_WORDS = 8


class Flash:
    """The node's sectors, with NOR flash semantics. Successive programs may share one instance.

    The power fails during write number `power_loss_at`, from 1, and stays off until that is cleared.
    """

    def __init__(self):
        self.sectors = [[BLANK] * MODELLED_WORDS for _ in range(KEY.sectors.stop)]
        #: The sector and index of each word past `MODELLED_WORDS` that is not blank.
        self.distant_words = set()
        self.write_count = 0
        self.power_loss_at = None
        self.random = random.Random(0)

    @property
    def is_powered(self):
        return self.power_loss_at is None or self.write_count < self.power_loss_at

    @property
    def key(self):
        return self.read_key(0)

    def read_key(self, copy):
        words = self.sectors[KEY.sectors[copy]][:KEY_WORDS]
        return None if BLANK in words else struct.pack("<8I", *words)

    def store_key(self, key, copy):
        self.erase(KEY.sectors[copy])
        for index, word in enumerate(struct.unpack("<8I", key)):
            self.program(KEY.sectors[copy], index, word)

    def is_blank(self, sector, index):
        has_distant_word = any(word[0] == sector and word[1] >= index for word in self.distant_words)
        return not has_distant_word and set(self.sectors[sector][index:]) <= {BLANK}

    def program(self, sector, index, word):
        if get_bit_mask := self._begin_write():
            self.sectors[sector][index] &= word | ~get_bit_mask()

    def erase(self, sector, index=0):
        if not (get_bit_mask := self._begin_write()):
            return
        if self.is_powered:
            block = sector, index // BLOCK_WORDS
            self.distant_words = {
                word for word in self.distant_words if (word[0], word[1] // BLOCK_WORDS) != block
            }
        if index < BLOCK_WORDS:
            # A chip clears every bit before it sets them.
            mask = BLANK * (self.is_powered or self.random.choice([0, 1]))
            self.sectors[sector] = [word & mask | get_bit_mask() for word in self.sectors[sector]]

    def _begin_write(self):
        """Return a function that yields the mask of the bits of a word that this write affects.

        That is all bits, or a random subset during a power loss. Return None if the power is already off.
        """
        if not self.is_powered:
            return None
        self.write_count += 1
        bit_probability = 1 if self.is_powered else self.random.choice([0, 0.002, 0.05, 0.5, 0.95, 1])
        if bit_probability in (0, 1):
            return lambda: BLANK * bit_probability
        return lambda: sum((self.random.random() < bit_probability) << bit for bit in range(32))


class SecureFlashModel:
    """The flash controller's access rules, for the `NativeProgram` named `program`."""

    def __init__(self, program):
        self._program = program
        self.is_locked = self._is_record_empty = False
        self._key_copy = 0

    def run(self, operation, sector, index, word):
        """Return whether `operation` succeeded, and its result word. `LOAD_KEY`'s copy is in `index`."""
        flash, result = self._program.flash, 0
        if self._program.is_sealed or not self._is_allowed(operation, sector):
            return False, 0
        if operation == Operation.READ:
            result = flash.sectors[sector][index]
            if (sector, index) == (IDENTITY.sectors[0], RECORD_LENGTH_INDEX):
                self._is_record_empty = result >> 16 == 0
        elif operation == Operation.CHECK_BLANK:
            result = flash.is_blank(sector, index)
        elif operation in (Operation.PROGRAM, Operation.ERASE):
            self._is_record_empty &= sector != IDENTITY.sectors[0]
            if operation == Operation.PROGRAM:
                flash.program(sector, index, word)
            else:
                flash.erase(sector, index)
        else:
            return self._run_key_operation(operation, index), 0
        return flash.is_powered, result

    def _is_allowed(self, operation, sector):
        is_write = operation in (Operation.PROGRAM, Operation.ERASE)
        if operation == Operation.MAKE_KEY or (operation == Operation.ERASE and sector in KEY.sectors):
            return not self.is_locked and self._is_record_empty
        if operation == Operation.COPY_KEY or (is_write and sector in IDENTITY.sectors):
            return not self.is_locked
        return operation == Operation.CHECK_BLANK or sector not in KEY.sectors

    def _run_key_operation(self, operation, copy):
        program, flash = self._program, self._program.flash
        if operation == Operation.COPY_KEY:
            if IDENTITY_SLOT not in program.slots:
                return False
            flash.store_key(flash.read_key(self._key_copy), self._key_copy ^ 1)
        elif not self.is_locked:
            self._key_copy = copy
        if operation == Operation.MAKE_KEY:
            flash.store_key(b"\xff" * 32 if program.noise_fault else program.generate_key(), copy)
        key = flash.read_key(self._key_copy)
        program.slots.pop(IDENTITY_SLOT, None)
        if flash.is_powered and not program.noise_fault and key is not None:
            program.slots[IDENTITY_SLOT] = key
        return IDENTITY_SLOT in program.slots
