// Carries out a job's instructions on ciphertexts.
#pragma once

#include <fstream>
#include <map>

#include "json.hpp"
#include "levels.hpp"
#include "report.hpp"
#include "slots.hpp"

struct TooMuchNoise : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Machine {
public:
  Machine(const Json& job, const helib::SecKey& key, const Slots& slots, Report& report)
      : key(key), slots(slots), prime(job["field"]["characteristic"].number()),
        isExtension(job["field"]["degree"].number() > 1), report(report),
        levels(key.getContext(), prime) {
    const Json* encryption = job["parameters"].find("encryption");
    encryptsWithSecretKey = encryption && encryption->text == "secret";
  }

  void perform(const Json& instruction) {
    const std::string& op = instruction["op"].text;
    const std::vector<long> in = instruction["in"].numbers(), out = instruction["out"].numbers();
    report.begin(op == "encrypt" ? "encrypt" : op == "output" ? "decrypt" : "evaluate");
    if (op == "multiply") {
      multiply(in, out);
    } else if (op == "probe" || op == "output") {
      double capacity = INFINITY;
      for (const long wire : in) capacity = std::min(capacity, wires.at(wire).text.capacity());
      report.budget(instruction["label"].text, capacity);
      if (op == "output")
        for (const long wire : in) decrypt(wires.at(wire).text);
    } else if (op == "encrypt") {
      Value fresh{helib::Ctxt(key), 0};
      if (encryptsWithSecretKey)
        key.skEncrypt(fresh.text, plaintext(instruction), prime, 0);
      else
        key.helib::PubKey::Encrypt(fresh.text, plaintext(instruction), prime, false);
      wires.emplace(out.at(0), fresh);
    } else {
      apply(op, instruction, in, wires.emplace(out.at(0), wires.at(in.at(0))).first->second);
    }
    for (const long wire : instruction["free"].numbers()) wires.erase(wire);
  }

private:
  const helib::SecKey& key;
  const Slots& slots;
  const long prime;
  const bool isExtension;
  bool encryptsWithSecretKey;
  Report& report;
  Levels levels;
  std::map<long, Value> wires;
  std::ifstream vectors{"vectors.bin", std::ios::binary};
  std::ofstream outputs{"outputs.bin", std::ios::binary};

  void apply(const std::string& op, const Json& instruction, const std::vector<long>& in,
             Value& result) {
    const Json* integer = isExtension ? nullptr : instruction.find("scalar");
    if (op == "add" || op == "subtract") {
      levels.add(result, wires.at(in.at(1)), op == "subtract");
    } else if (op == "negate") {
      result.text.negate();
    } else if (op == "add_plain" && integer) {
      result.text.addConstant(NTL::ZZ(integer->number()));
    } else if (op == "add_plain") {
      result.text.addConstant(helib::convert<NTL::ZZX>(plaintext(instruction)));
    } else if (op == "multiply_plain" && integer) {
      levels.scale(result.text, integer->number());
    } else if (op == "multiply_plain") {
      result.text.multByConstant(plaintext(instruction));
    } else if (op == "frobenius") {
      result.text.frobeniusAutomorph(instruction["steps"].number());
    } else {
      throw std::runtime_error("unknown instruction '" + op + "'");
    }
  }

  void multiply(const std::vector<long>& in, const std::vector<long>& out) {
    std::vector<const Value*> operands;
    for (const long wire : in) {
      operands.push_back(&wires.at(wire));
      requireRoom(operands.back()->text);
    }
    std::vector<Value> products;
    try {
      products = levels.multiply(operands);
    } catch (const helib::RuntimeError& error) {
      throw TooMuchNoise(error.what());  // no set of primes is small enough to switch to
    }
    for (size_t i = 0; i < out.size(); i++) wires.emplace(out[i], products.at(i));
  }

  static void requireRoom(const helib::Ctxt& text) {
    if (!text.isCorrect()) throw TooMuchNoise("HElib's noise bound has reached the modulus");
  }

  helib::zzX plaintext(const Json& instruction) {
    Bytes words(slots.count * slots.wordBytes);
    if (const Json* scalar = instruction.find("scalar")) {
      if (!isExtension) return helib::zzX(NTL::INIT_SIZE, 1, helib::balRem(scalar->number(), prime));
      const NTL::ZZ element = NTL::conv<NTL::ZZ>(scalar->text.c_str());
      for (long slot = 0; slot < slots.count; slot++)
        NTL::BytesFromZZ(&words[slot * slots.wordBytes], element, slots.wordBytes);
    } else {
      vectors.seekg(instruction["vector"].number() * words.size());
      if (!vectors.read(reinterpret_cast<char*>(words.data()), words.size()))
        throw std::runtime_error("vectors.bin is too short");
    }
    return slots.encode(words);
  }

  void decrypt(const helib::Ctxt& text) {
    requireRoom(text);
    NTL::ZZX polynomial;
    key.Decrypt(polynomial, text);
    const Bytes words = slots.decode(polynomial);
    outputs.write(reinterpret_cast<const char*>(words.data()), words.size()).flush();
  }
};
