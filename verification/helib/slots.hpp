// Packs a field element for each slot into a plaintext polynomial, and back.
#pragma once

#include <helib/helib.h>

#include <vector>

// Elements side by side, each as little-endian bytes.
using Bytes = std::vector<unsigned char>;

class Slots {
public:
  const long count, wordBytes;

  Slots(long count, long wordBytes) : count(count), wordBytes(wordBytes) {}
  virtual ~Slots() = default;
  virtual helib::zzX encode(const Bytes& words) const = 0;
  virtual Bytes decode(const NTL::ZZX& plaintext) const = 0;

protected:
  std::vector<long> integers(const Bytes& words) const {
    std::vector<long> values(count);
    for (long slot = 0; slot < count; slot++)
      for (long place = 0; place < wordBytes; place++)
        values[slot] |= long(words[slot * wordBytes + place]) << 8 * place;
    return values;
  }

  Bytes bytes(const std::vector<long>& values) const {
    Bytes words;
    for (const long value : values)
      for (long place = 0; place < wordBytes; place++) words.push_back(value >> 8 * place);
    return words;
  }
};

// GF(p) in any ring.
class PrimeSlots : public Slots {
public:
  PrimeSlots(const helib::Context& context, long wordBytes)
      : Slots(context.getNSlots(), wordBytes), array(context) {}

  helib::zzX encode(const Bytes& words) const override {
    helib::zzX plaintext;
    array.encode(plaintext, integers(words));
    return plaintext;
  }

  Bytes decode(const NTL::ZZX& plaintext) const override {
    std::vector<long> values;
    array.decode(values, plaintext);
    return bytes(values);
  }

private:
  helib::EncryptedArray array;
};

// GF(2^n), with the cipher's own polynomial, as a subfield of each slot.
class BinarySlots : public Slots {
public:
  BinarySlots(const helib::Context& context, long wordBytes, const NTL::ZZ& modulus)
      : Slots(context.getNSlots(), wordBytes), array(context, polynomial(modulus)) {}

  helib::zzX encode(const Bytes& words) const override {
    std::vector<NTL::ZZX> values;
    for (long slot = 0; slot < count; slot++)
      values.push_back(polynomial(NTL::ZZFromBytes(&words[slot * wordBytes], wordBytes)));
    helib::zzX plaintext;
    array.encode(plaintext, values);
    return plaintext;
  }

  Bytes decode(const NTL::ZZX& plaintext) const override {
    std::vector<NTL::ZZX> values;
    array.decode(values, plaintext);
    Bytes words(count * wordBytes);
    for (long slot = 0; slot < count; slot++)
      for (long bit = 0; bit <= deg(values[slot]); bit++)
        words.at(slot * wordBytes + bit / 8) |= NTL::IsOdd(values[slot][bit]) << bit % 8;
    return words;
  }

private:
  helib::EncryptedArray array;

  static NTL::ZZX polynomial(const NTL::ZZ& bits) {
    NTL::ZZX result;
    for (long place = 0; place < NTL::NumBits(bits); place++)
      if (NTL::bit(bits, place)) SetCoeff(result, place);
    return result;
  }
};

// GF(p) for m a power of two and p = 1 mod 4: the slots are the values of a polynomial in
// X^(N / count) at roots of unity. HElib takes quadratic time to decode them.
class TransformSlots : public Slots {
public:
  TransformSlots(long dimension, long count, long wordBytes, long prime)
      : Slots(count, wordBytes), prime(prime), stride(dimension / count), roots(count),
        inverseRoots(count) {
    long nonSquare = 2;
    while (NTL::PowerMod(nonSquare, (prime - 1) / 2, prime) == 1) nonSquare++;
    const long root = NTL::PowerMod(nonSquare, (prime - 1) / (2 * count), prime);
    for (long i = 0; i < count; i++) {
      long reversed = 0;
      for (long bit = 1; bit < count; bit *= 2) reversed = 2 * reversed + bool(i & bit);
      roots[i] = NTL::PowerMod(root, reversed, prime);
      inverseRoots[i] = NTL::InvMod(roots[i], prime);
    }
  }

  helib::zzX encode(const Bytes& words) const override {
    std::vector<long> a = integers(words);
    const NTL::mulmod_t inverse = NTL::PrepMulMod(prime);
    for (long half = 1; half < count; half *= 2)
      butterflies(a, half, inverseRoots, [&](long& low, long& high, long root) {
        const long difference = NTL::SubMod(low, high, prime);
        low = NTL::AddMod(low, high, prime);
        high = NTL::MulMod(difference, root, prime, inverse);
      });
    const long scale = NTL::InvMod(count, prime);
    helib::zzX plaintext;
    plaintext.SetLength(count * stride, 0);
    for (long i = 0; i < count; i++)
      plaintext[i * stride] = helib::balRem(NTL::MulMod(a[i], scale, prime, inverse), prime);
    return plaintext;
  }

  Bytes decode(const NTL::ZZX& plaintext) const override {
    std::vector<long> a(count);
    for (long i = 0; i < count; i++) a[i] = rem(coeff(plaintext, i * stride), prime);
    for (long half = count / 2; half >= 1; half /= 2)
      butterflies(a, half, roots, [&](long& low, long& high, long root) {
        const long product = NTL::MulMod(high, root, prime);
        high = NTL::SubMod(low, product, prime);
        low = NTL::AddMod(low, product, prime);
      });
    return bytes(a);
  }

private:
  const long prime, stride;
  std::vector<long> roots, inverseRoots;

  template <class Butterfly>
  void butterflies(std::vector<long>& a, long half, const std::vector<long>& factors,
                   Butterfly apply) const {
    for (long start = 0, place = count / (2 * half); start < count; start += 2 * half, place++)
      for (long i = start; i < start + half; i++) apply(a[i], a[i + half], factors[place]);
  }
};
