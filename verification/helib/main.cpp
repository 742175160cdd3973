// The HElib driver: runs the job in the current directory. docs/bridge.md has the protocol.
#include <helib/helib.h>
#include <helib/version.h>

#include <iostream>
#include <memory>

#include "machine.hpp"

static std::unique_ptr<Slots> slotsFor(const Json& job, const helib::Context& context) {
  const Json& field = job["field"];
  const long prime = field["characteristic"].number(), wordBytes = field["word_bytes"].number();
  if (field["degree"].number() > 1) {
    const NTL::ZZ modulus = NTL::conv<NTL::ZZ>(field["modulus"].text.c_str());
    return std::make_unique<BinarySlots>(context, wordBytes, modulus);
  }
  if (context.getZMStar().getPow2() && prime % 4 == 1) {
    const long count = context.getPhiM() / helib::multOrd(prime, context.getM());
    return std::make_unique<TransformSlots>(context.getPhiM(), count, wordBytes, prime);
  }
  return std::make_unique<PrimeSlots>(context, wordBytes);
}

static void addFrobeniusKeys(helib::SecKey& key, const Json& instructions) {
  const helib::Context& context = key.getContext();
  for (const Json& instruction : instructions.items)
    if (const Json* steps = instruction.find("steps"))
      key.GenKeySWmatrix(1, NTL::PowerMod(context.getP(), steps->number(), context.getM()));
  key.setKeySwitchMap();
}

static void run(const Json& job, Report& report) {
  if (job["format"].number() != 1) throw std::runtime_error("the job's format is not 1");
  const Json& parameters = job["parameters"];
  const long prime = job["field"]["characteristic"].number();
  const Json* standIn = parameters.find("context_prime");
  const std::unique_ptr<helib::Context> context(helib::ContextBuilder<helib::BGV>()
                                                    .m(parameters["m"].number())
                                                    .p(standIn ? standIn->number() : prime)
                                                    .r(1)
                                                    .bits(parameters["bits"].number())
                                                    .c(parameters["c"].number())
                                                    .buildPtr());
  const std::unique_ptr<Slots> slots = slotsFor(job, *context);
  report.context(std::string("HElib ") + helib::version::asString, context->getPhiM(), slots->count,
                 context->logOfProduct(context->fullPrimes()) / std::log(2.0),
                 context->securityLevel());
  if (slots->count != job["slots"].number())
    throw std::runtime_error("the job's vectors do not match the ring's slots");

  report.begin("keys");
  helib::SecKey key(*context);
  key.GenSecKey(prime, /*maxDegKswitch=*/2);
  addFrobeniusKeys(key, job["instructions"]);

  Machine machine(job, key, *slots, report);
  for (const Json& instruction : job["instructions"].items) machine.perform(instruction);
}

int main(int count, char** arguments) {
  if (count == 2 && std::string(arguments[1]) == "--version") {
    std::cout << helib::version::asString << '\n';
    return 0;
  }
  if (count != 2) {
    std::cerr << "usage: helib-driver job.json\n";
    return 2;
  }
  Report report;
  try {
    std::ifstream file(arguments[1]);
    run(Json(file), report);
  } catch (const TooMuchNoise& error) {
    report.failure("noise", error.what());
  } catch (const std::bad_alloc&) {
    report.failure("memory", "an allocation failed");
  } catch (const std::exception& error) {
    report.failure("error", error.what());
  }
  report.end();
}
