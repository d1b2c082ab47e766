"""The `eccsoc` command. Command modules defer slow imports until their command runs."""

import click

from .build_commands import build, cache, doctor, programming
from .design_commands import bench, compare, designs, export, faults, leakage, schedule, sweep
from .device_commands import demo, entropy, exchange, kat, monitor, pair, selftest, send, sim, status
from .group import CommandGroup


@click.group(cls=CommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="eccsoc")
def main() -> None:
    """A RISC-V SoC with an elliptic-curve accelerator, simulated or on an Arty A7.

    Commands that use a device start a simulator unless --port is specified.

    \b
    Example:
      eccsoc demo
    """


for _command in (
    bench.bench,
    build.build,
    cache.cache,
    compare.compare,
    demo.demo,
    designs.designs,
    doctor.doctor,
    entropy.entropy,
    exchange.ecdh,
    exchange.pubkey,
    export.export,
    faults.faults,
    kat.kat,
    leakage.leakage,
    monitor.monitor,
    pair.pair,
    programming.flash,
    programming.load,
    schedule.schedule,
    selftest.selftest,
    send.send,
    sim.sim,
    sweep.sweep,
    status.status,
):
    main.add_command(_command)
