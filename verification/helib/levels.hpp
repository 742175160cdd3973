// Ciphertext arithmetic whose noise does not depend on chance.
//
// A BGV ciphertext holds its message times a factor mod p, which each product changes according
// to the primes that HElib picked for it. Adding ciphertexts with different factors costs up to
// log2 p bits. So all products of one depth are made on the same primes and share a factor, and
// a shallower ciphertext, which has capacity to spare, takes the factor of the deeper one.
#pragma once

#include <helib/helib.h>

#include <algorithm>
#include <vector>

struct Value {
  helib::Ctxt text;
  size_t depth;
};

class Levels {
public:
  Levels(const helib::Context& context, long prime) : context(context), prime(prime) {}

  // HElib's own product with an integer would change the factor in place of the message.
  void scale(helib::Ctxt& text, long scalar) const {
    const long centred = helib::balRem(scalar, prime);
    text.multByConstant(helib::DoubleCRT(centred, context, text.getPrimeSet()), std::abs(centred));
  }

  void add(Value& sum, const Value& addend, bool subtract) const {
    lift(sum, std::max(sum.depth, addend.depth));
    if (factors[addend.depth] == factors[sum.depth]) return sum.text.addCtxt(addend.text, subtract);
    Value lifted = addend;
    lift(lifted, sum.depth);
    sum.text.addCtxt(lifted.text, subtract);
  }

  // The products of operands 0 and 1, 2 and 3, and so on: all those of the next depth.
  std::vector<Value> multiply(const std::vector<const Value*>& operands) {
    const size_t depth = factors.size() - 1;
    helib::IndexSet primes;
    double capacity = INFINITY;
    for (const Value* operand : operands) {
      primes.insert(operand->text.getPrimeSet());
      const long ratio = helib::balRem(liftRatio(*operand, depth), prime);
      capacity = std::min(capacity, operand->text.capacity() - std::log2(std::abs(ratio)));
    }
    std::vector<Value> products;
    for (size_t i = 0; i < operands.size(); i += 2) {
      Value left = *operands[i], right = *operands[i + 1];
      lift(left, depth);
      lift(right, depth);
      // Modulo 2 and 3 every factor is 1 or -1, and costs nothing.
      if (prime > 3) equalize(left.text, right.text, primes, capacity);
      const bool isSquare = operands[i] == operands[i + 1];
      left.text.multLowLvl(isSquare ? left.text : right.text, true);
      if (i == 0) {
        const long modulus = rem(context.productOfPrimes(left.text.getPrimeSet()), prime);
        const long squared = NTL::MulMod(factors[depth], factors[depth], prime);
        factors.push_back(NTL::MulMod(squared, modulus, prime));
      }
      relinearize(left.text);
      products.push_back({left.text, depth + 1});
    }
    return products;
  }

private:
  const helib::Context& context;
  const long prime;
  std::vector<long> factors{1};

  long liftRatio(const Value& value, size_t depth) const {
    return NTL::MulMod(factors[depth], NTL::InvMod(factors[value.depth], prime), prime);
  }

  void lift(Value& value, size_t depth) const {
    const long ratio = liftRatio(value, depth);
    value.depth = depth;
    if (ratio == 1) return;
    scale(value.text, ratio);
    value.text.multByConstant(NTL::InvMod(ratio, prime));
  }

  // HElib picks primes by those present and by the noisier bound. Raising a bound keeps it true.
  static void equalize(helib::Ctxt& left, helib::Ctxt& right, const helib::IndexSet& primes,
                       double capacity) {
    left.modUpToSet(primes);
    right.modUpToSet(primes);
    helib::Ctxt& noisier = left.capacity() <= right.capacity() ? left : right;
    noisier.bumpNoiseBound(std::exp2(std::clamp(noisier.capacity() - capacity, 0.0, 1000.0)));
  }

  // Key switching drops HElib's small primes. On a smaller modulus its noise would outweigh
  // the product's, so ordinary primes take their place first.
  void relinearize(helib::Ctxt& text) const {
    helib::IndexSet kept = text.getPrimeSet() & context.getCtxtPrimes();
    for (const long index : context.getCtxtPrimes())
      if (context.logOfProduct(kept) < text.logOfPrimeSet()) kept.insert(index);
    text.modUpToSet(kept);
    text.reLinearize();
  }
};
