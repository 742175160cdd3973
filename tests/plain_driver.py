"""A driver written from docs/bridge.md alone, which computes in the clear.

FAULT in the environment makes it misbehave.
"""

import json
import math
import os
import sys
import time
from pathlib import Path

job = json.loads(Path(sys.argv[1]).read_text())
prime, degree, modulus, width = map(
    job["field"].get, ("characteristic", "degree", "modulus", "word_bytes")
)
slots, fault, vectors = job["slots"], os.environ.get("FAULT"), Path("vectors.bin").read_bytes()


def report(event, **content):
    with open("report.jsonl", "a") as file:
        print(json.dumps({"event": event, **content}), file=file)


def add(a, b):
    return a ^ b if prime == 2 else (a + b) % prime


def negate(a):
    return a if prime == 2 else -a % prime


def multiply(a, b):
    if degree == 1:
        return a * b % prime
    product = 0
    for place in reversed(range(degree)):
        product = product << 1 ^ a * (b >> place & 1)
        product ^= modulus * (product >> degree)
    return product


def plaintext(instruction):
    if "scalar" in instruction:
        return [instruction["scalar"]] * slots
    starts = range(0, len(vectors), width)[instruction["vector"] * slots :][:slots]
    return [int.from_bytes(vectors[start : start + width], "little") for start in starts]


def results(instruction, values):
    op = instruction["op"]
    if op == "encrypt":
        return [plaintext(instruction)]
    if op == "multiply":
        return [list(map(multiply, *values[i : i + 2])) for i in range(0, len(values), 2)]
    if op == "frobenius":
        for _ in range(instruction["steps"]):
            values = [list(map(multiply, values[0], values[0]))]
        return values
    if op == "negate":
        return [list(map(negate, values[0]))]
    other = plaintext(instruction) if op.endswith("_plain") else values[1]
    other = map(negate, other) if op == "subtract" else other
    return [list(map(multiply if op == "multiply_plain" else add, values[0], other))]


m = job["parameters"]["m"]
dimension = sum(math.gcd(i, m) == 1 for i in range(m)) + (fault == "ring")
log_q = 5000 if fault == "modulus" else job["parameters"]["bits"]
report("context", library="plain", ring_dimension=dimension, slots=slots, log_q=log_q)
if fault == "crash":
    os.abort()
if fault == "hang":
    time.sleep(60)
if fault == "memory":
    bytearray(2**33)
if fault == "garbage":
    report("budget", label="x", bits=math.nan)
wires, output = {}, []
for instruction in job["instructions"]:
    values = [wires[wire] for wire in instruction["in"]]
    if "label" in instruction:
        report("budget", label=instruction["label"], bits=50)
        output += [word for value in values for word in value] * (instruction["op"] == "output")
    else:
        wires.update(zip(instruction["out"], results(instruction, values), strict=True))
    for wire in instruction["free"]:
        del wires[wire]
output[-1] = add(output[-1], int(fault == "last-slot"))
output = output[: -1 if fault == "short" else None]
Path("outputs.bin").write_bytes(b"".join(word.to_bytes(width, "little") for word in output))
if fault != "silent":
    report("end", peak_memory=1, seconds={"evaluate": 1})
