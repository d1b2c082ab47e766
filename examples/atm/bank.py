"""The bank for terminal.c. It keeps its accounts in memory only."""

import hmac
import itertools
import struct
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

import click

from eccsoc import BuildError, Channel, DesignError, Error, Node, OutcomeUnknown

VERSION = 1
#: The version, the card, the amount and the terminal's serial number, and then the PIN.
WITHDRAWAL_REQUEST = struct.Struct("<BBHI4s")
#: The request's first four fields, and then the outcome and the balance.
BANK_RESPONSE = struct.Struct("<BBHIII")
AMOUNTS = (20, 50, 100, 200)
MAX_PIN_ATTEMPTS = 3


class Outcome(IntEnum):
    APPROVED = 0
    UNKNOWN_CARD = 1
    WRONG_PIN = 2
    CARD_BLOCKED = 3
    TOO_LITTLE_MONEY = 4


@dataclass
class Account:
    pin: bytes
    balance: int
    failed_pin_count: int = 0


class Bank:
    def __init__(self) -> None:
        self.accounts = {0: Account(b"1231", 250), 1: Account(b"3322", 60)}

    def authorize_withdrawal(self, card: int, pin: bytes, amount: int) -> Outcome:
        account = self.accounts.get(card)
        if account is None:
            return Outcome.UNKNOWN_CARD
        if account.failed_pin_count >= MAX_PIN_ATTEMPTS:
            return Outcome.CARD_BLOCKED
        if not hmac.compare_digest(pin, account.pin):
            account.failed_pin_count += 1
            return Outcome.WRONG_PIN
        account.failed_pin_count = 0
        return Outcome.APPROVED if amount <= account.balance else Outcome.TOO_LITTLE_MONEY

    def handle_withdrawal(self, channel: Channel, request: bytes) -> str:
        """Authorize the withdrawal in `request`, respond on `channel`, and return its ledger line."""
        if len(request) != WITHDRAWAL_REQUEST.size or request[0] != VERSION:
            raise click.ClickException("the node does not run this version of the ATM app")
        _, card, amount, serial, pin = WITHDRAWAL_REQUEST.unpack(request)
        outcome = self.authorize_withdrawal(card, pin, amount)
        entry = f"card {card} asks for {amount}"
        if outcome != Outcome.APPROVED:
            with suppress(OutcomeUnknown):
                channel.request(BANK_RESPONSE.pack(VERSION, card, amount, serial, outcome, 0))
            return f"{entry}: {outcome.name.lower().replace('_', ' ')}"

        account = self.accounts[card]
        try:
            reply = channel.request(
                BANK_RESPONSE.pack(VERSION, card, amount, serial, outcome, account.balance - amount)
            )
        except OutcomeUnknown:
            # The terminal may have dispensed the cash. A second approval could pay twice, and a refund could
            # lose the amount.
            account.balance -= amount
            return f"{entry}: held until the terminal's cash is counted, balance {account.balance}"
        if reply != b"\1":
            return f"{entry}: the terminal had given up, balance {account.balance}"
        account.balance -= amount
        return f"{entry}: paid, balance {account.balance}"


def simulate_customer(node: Node, card: int, amount: int, pin: str) -> None:
    """Set the switches of the simulated `node` to `card` and `amount`, and enter `pin` on its buttons."""
    switches = AMOUNTS.index(amount) << 2 | card
    for switch in range(4):
        node.board.set_switch(switch, bool(switches >> switch & 1))
    for digit in pin:
        node.board.press(int(digit))


def wait_for_request(channel: Channel) -> bytes:
    while True:
        with suppress(TimeoutError):
            return channel.receive()


@click.command()
@click.option(
    "--port", help="A paired terminal's serial port, or `auto`. Without it, a simulator with customers."
)
@click.option("--design", default="x25519", show_default=True, help="The design to simulate.")
def main(port: str | None, design: str) -> None:
    """Serve a terminal's withdrawals, until Ctrl-C or the last simulated customer."""
    bank, customers = Bank(), [(0, 100, "1231"), (0, 200, "1231"), (1, 50, "1111"), (1, 50, "3322")]
    try:
        node = Node.open(port) if port else Node.simulated(design, app=Path(__file__).parent)
        with node, node.connect() as channel, suppress(KeyboardInterrupt):
            click.echo("The terminal and the bank have authenticated each other.")
            for customer in itertools.repeat(None) if port else customers:
                if customer:
                    simulate_customer(node, *customer)
                click.echo(bank.handle_withdrawal(channel, wait_for_request(channel)))
    except (Error, BuildError, DesignError) as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
