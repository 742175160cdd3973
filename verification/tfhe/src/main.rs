//! Runs a job on TFHE ciphertexts, one for each slot. docs/bridge.md has the protocol.

mod keys;

use keys::{Keys, Lwe, Word};
use serde_json::{json, Value};
use std::collections::HashMap;
use std::error::Error;
use std::fs::{self, File};
use std::io::Write;
use std::time::Instant;
use tfhe::core_crypto::prelude::*;

type Outcome<T> = Result<T, Box<dyn Error>>;

fn number(value: &Value) -> Outcome<u64> {
    Ok(value.as_u64().ok_or_else(|| format!("{value} is no whole number"))?)
}

fn numbers(value: &Value) -> Outcome<Vec<u64>> {
    value.as_array().ok_or("a list is missing")?.iter().map(number).collect()
}

fn scaled(word: &Word, factor: u64) -> Word {
    let mut result = word.clone();
    for part in [&mut result.small, &mut result.large].into_iter().flatten() {
        lwe_ciphertext_cleartext_mul_assign(part, Cleartext(factor));
    }
    result
}

fn sum(a: &Word, b: &Word) -> Word {
    let add = |a: &Option<Lwe>, b: &Option<Lwe>| match (a.clone(), b) {
        (Some(mut total), Some(other)) => {
            lwe_ciphertext_add_assign(&mut total, other);
            Some(total)
        }
        (total, other) => total.or(other.clone()),
    };
    Word { small: add(&a.small, &b.small), large: add(&a.large, &b.large) }
}

fn shifted(word: &Word, phase: u64) -> Word {
    let mut result = word.clone();
    if let Some(part) = result.small.as_mut().or(result.large.as_mut()) {
        lwe_ciphertext_plaintext_add_assign(part, Plaintext(phase));
    }
    result
}

fn peak_memory() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find(|line| line.starts_with("VmHWM"))?;
    Some(1024 * line.split_whitespace().nth(1)?.parse::<u64>().ok()?)
}

fn run(job: &Value, report: &mut File) -> Outcome<()> {
    let (slots, order) =
        (number(&job["slots"])? as usize, number(&job["field"]["characteristic"])?);
    if job["format"] != 1 || job["field"]["word_bytes"] != 1 || !order.is_power_of_two() {
        return Err("this driver reads format 1, with words in Z2, Z4, ..., Z256".into());
    }
    let (step, vectors) = (u64::MAX / order + 1, fs::read("vectors.bin")?);
    let context = json!({
        "event": "context", "library": "TFHE-rs 1.8", "slots": slots, "log_q": 64,
        "ring_dimension": job["parameters"]["ring_dimension"],
    });
    writeln!(report, "{context}")?;
    let start = Instant::now();
    let mut keys = Keys::generate(&job["parameters"]).ok_or("a parameter is missing")?;
    let mut seconds = HashMap::from([("keys", start.elapsed().as_secs_f64())]);
    let (mut wires, mut outputs) = (HashMap::<u64, Vec<Word>>::new(), Vec::<u8>::new());

    for instruction in job["instructions"].as_array().ok_or("no instructions")? {
        let (start, operation) = (Instant::now(), instruction["op"].as_str().unwrap_or(""));
        let inputs: Vec<_> = numbers(&instruction["in"])?.iter().map(|wire| &wires[wire]).collect();
        let plain = |slot: usize| match instruction["vector"].as_u64() {
            Some(vector) => Ok(vectors[vector as usize * slots + slot] as u64),
            None => number(&instruction["scalar"]),
        };
        if operation == "output" || operation == "probe" {
            let mut squares = 0.0;
            for word in inputs.iter().copied().flatten() {
                let phase = keys.decrypt(word).wrapping_add(step / 2);
                squares += (2.0 * (phase % step) as f64 / step as f64 - 1.0).powi(2);
                outputs.extend((operation == "output").then_some((phase / step) as u8));
            }
            let bits = -(squares / (slots * inputs.len()) as f64).log2() / 2.0;
            let budget = json!({"event": "budget", "label": instruction["label"], "bits": bits});
            writeln!(report, "{budget}")?;
        } else {
            let table = numbers(&instruction["table"]).unwrap_or_default();
            let phases: Vec<u64> = table.iter().map(|entry| entry * step).collect();
            let result = (0..slots).map(|slot| {
                let input = |place: usize| &inputs[place][slot];
                Ok(match operation {
                    "encrypt" => keys.encrypt(plain(slot)? * step),
                    "add" => sum(input(0), input(1)),
                    "subtract" => sum(input(0), &scaled(input(1), u64::MAX)),
                    "negate" => scaled(input(0), u64::MAX),
                    "add_plain" => shifted(input(0), plain(slot)? * step),
                    "multiply_plain" => scaled(input(0), plain(slot)?),
                    "lookup" => keys.look_up(input(0), &phases),
                    _ => return Err(format!("TFHE has no operation '{operation}'").into()),
                })
            });
            let result = result.collect::<Outcome<_>>()?;
            wires.insert(number(&instruction["out"][0])?, result);
        }
        for wire in numbers(&instruction["free"])? {
            wires.remove(&wire);
        }
        let phase = match operation {
            "encrypt" => "encrypt",
            "output" | "probe" => "decrypt",
            _ => "evaluate",
        };
        *seconds.entry(phase).or_default() += start.elapsed().as_secs_f64();
    }
    fs::write("outputs.bin", outputs)?;
    let end =
        json!({"event": "end", "peak_memory": peak_memory().unwrap_or(0), "seconds": seconds});
    Ok(writeln!(report, "{end}")?)
}

fn main() -> Outcome<()> {
    let path = std::env::args().nth(1).ok_or("usage: tfhe-driver job.json")?;
    let job: Value = serde_json::from_slice(&fs::read(path)?)?;
    let mut report = File::create("report.jsonl")?;
    if let Err(error) = run(&job, &mut report) {
        let failure = json!({"event": "failure", "cause": "error", "message": error.to_string()});
        writeln!(report, "{failure}")?;
    }
    Ok(())
}
