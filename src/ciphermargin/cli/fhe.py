"""The commands for LWE and FHE parameters."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

import ciphermargin
from ciphermargin.cli import options
from ciphermargin.cli.output import show
from ciphermargin.cli.progress import progress_display

commands = typer.Typer()

Backend = Annotated[
    str | None, typer.Option(help="helib, seal or tfhe; by default seal where it fills its slots.")
]
Engine = Annotated[
    str | None, typer.Option(help="embedded, or lattice-estimator (the default if importable).")
]
Direction = Annotated[
    str | None, typer.Option(help="A block cipher's circuit: decrypt, or encrypt in counter mode.")
]
FollowOn = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A circuit to run after transciphering.")
]
OneBlock = Annotated[bool, typer.Option("--one-block", help="All slots share one nonce.")]
_DEPTH_AFTER = typer.Option(metavar="LEVELS", help="Products to leave room for.")


@commands.command()
def lwe(
    n: Annotated[int, typer.Option("--n", help="The dimension.")],
    log_q: Annotated[float, typer.Option(metavar="BITS", help="The whole modulus.")],
    sigma: Annotated[float, typer.Option(help="The error's standard deviation.")] = 3.2,
    secret: Annotated[
        str, typer.Option(help="ternary, binary, binomial, gaussian[:SIGMA] or sparse:H.")
    ] = "ternary",
    engine: Engine = None,
    time_limit: options.TimeLimit = None,
    no_cache: options.NoCache = False,
    json: options.Json = False,
) -> None:
    """Estimate the security of an LWE instance."""
    result = ciphermargin.lwe(
        n, log_q, sigma=sigma, secret=secret, engine=engine, time_limit=time_limit
    )
    show(result, json)


@commands.command()
def params(
    cipher: options.Cipher,
    backend: Backend = None,
    security: options.Security = None,
    depth_after: Annotated[int, _DEPTH_AFTER] = 0,
    objective: Annotated[str, typer.Option(help="latency or throughput.")] = "latency",
    rounds: options.Rounds = None,
    direction: Direction = None,
    follow_on: FollowOn = None,
    one_block: OneBlock = False,
    failure: Annotated[
        float | None,
        typer.Option(metavar="BITS", help="In TFHE, one word in 2^BITS may be wrong; 64."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "--save", metavar="FILE", help="Save the first choice.")
    ] = None,
    no_cache: options.NoCache = False,
    json: options.Json = False,
) -> None:
    """Count a cipher's homomorphic operations, and choose FHE parameters for it."""
    result = ciphermargin.params(
        cipher,
        backend=backend,
        security=security,
        depth_after=depth_after,
        objective=objective,
        rounds=rounds,
        direction=direction,
        follow_on=follow_on,
        one_block=one_block,
        failure=failure,
    )
    show(result, json)
    if not result.choices:
        raise typer.Exit(1)
    if out:
        result.save(out)


@commands.command()
def verify(
    cipher: options.Cipher,
    backend: Backend = None,
    file: Annotated[
        Path | None,
        typer.Option("--params", metavar="FILE", help="Else the search's first choice."),
    ] = None,
    security: options.Security = None,
    depth_after: Annotated[int | None, _DEPTH_AFTER] = None,
    rounds: options.Rounds = None,
    direction: Direction = None,
    follow_on: FollowOn = None,
    one_block: OneBlock = False,
    engine: Engine = None,
    driver: Annotated[
        Path | None, typer.Option(metavar="PROGRAM", help="Your own driver; see docs/bridge.md.")
    ] = None,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="For the driver; an hour by default.")
    ] = None,
    memory_limit: Annotated[float, typer.Option(metavar="GIB", help="For the driver.")] = 16,
    seed: Annotated[int, typer.Option(help="Chooses the cipher's key and the data.")] = 0,
    no_cache: options.NoCache = False,
    json: options.Json = False,
) -> None:
    """Confirm FHE parameters by transciphering real data. Exit 1 if they are not confirmed."""
    with progress_display() as progress:
        result = ciphermargin.verify(
            cipher,
            backend=backend,
            params=file,
            security=security,
            depth_after=depth_after,
            rounds=rounds,
            direction=direction,
            follow_on=follow_on,
            one_block=one_block,
            engine=engine,
            driver=driver,
            time_limit=time_limit,
            memory_limit=memory_limit,
            seed=seed,
            progress=progress,
        )
    show(result, json)
    if not result.confirmed:
        raise typer.Exit(1)
