//! The two LWE keys, and the operations that lead from one to the other.

use serde_json::Value;
use tfhe::core_crypto::prelude::*;

pub type Lwe = LweCiphertextOwned<u64>;

/// A word is the sum of its two parts. Fresh words are under the small key, and bootstraps give
/// words under the large one. Switching only when needed adds its noise once for a whole sum.
#[derive(Clone, Default)]
pub struct Word {
    pub small: Option<Lwe>,
    pub large: Option<Lwe>,
}

pub struct Keys {
    small: LweSecretKeyOwned<u64>,
    large: LweSecretKeyOwned<u64>,
    bootstrap: FourierLweBootstrapKeyOwned,
    switch: LweKeyswitchKeyOwned<u64>,
    switch_back: Option<LweKeyswitchKeyOwned<u64>>,
    small_noise: Gaussian<f64>,
    generator: EncryptionRandomGenerator<DefaultRandomGenerator>,
}

fn empty(key: &LweSecretKeyOwned<u64>) -> Lwe {
    let size = key.lwe_dimension().to_lwe_size();
    LweCiphertext::new(0, size, CiphertextModulus::new_native())
}

/// `kept` plus `other`, which `switch` brings under the key `target`.
fn joined(
    kept: &Option<Lwe>,
    other: &Option<Lwe>,
    switch: &LweKeyswitchKeyOwned<u64>,
    target: &LweSecretKeyOwned<u64>,
) -> Lwe {
    let mut sum = empty(target);
    if let Some(part) = other {
        keyswitch_lwe_ciphertext(switch, part, &mut sum);
    }
    if let Some(part) = kept {
        lwe_ciphertext_add_assign(&mut sum, part);
    }
    sum
}

impl Keys {
    pub fn generate(parameters: &Value) -> Option<Keys> {
        let size = |name: &str| parameters[name].as_u64().map(|value| value as usize);
        let noise = |name: &str| {
            let deviation = StandardDev(parameters[name].as_f64()?.exp2());
            Some(Gaussian::from_dispersion_parameter(deviation, 0.0))
        };
        let digits = |name: &str| {
            let entry = |place: usize| parameters[name][place].as_u64().map(|value| value as usize);
            Some((DecompositionBaseLog(entry(0)?), DecompositionLevelCount(entry(1)?)))
        };
        let (small_noise, large_noise) = (noise("lwe_log_noise")?, noise("glwe_log_noise")?);
        let (modulus, mut seeder) = (CiphertextModulus::new_native(), new_seeder());
        let mut secrets = SecretRandomGenerator::<DefaultRandomGenerator>::new(seeder.seed());
        let mut generator = EncryptionRandomGenerator::new(seeder.seed(), seeder.as_mut());
        let small =
            LweSecretKey::generate_new_binary(LweDimension(size("lwe_dimension")?), &mut secrets);
        let ring = GlweSecretKey::generate_new_binary(
            GlweDimension(size("glwe_dimension")?),
            PolynomialSize(size("ring_dimension")?),
            &mut secrets,
        );
        let large = ring.clone().into_lwe_secret_key();

        let (base, levels) = digits("bootstrap")?;
        let standard = allocate_and_generate_new_lwe_bootstrap_key(
            &small,
            &ring,
            base,
            levels,
            large_noise,
            modulus,
            &mut generator,
        );
        let mut bootstrap = FourierLweBootstrapKey::new(
            small.lwe_dimension(),
            standard.glwe_size(),
            standard.polynomial_size(),
            base,
            levels,
        );
        convert_standard_lwe_bootstrap_key_to_fourier(&standard, &mut bootstrap);
        let mut switching = |from, to, (base, levels), noise| {
            allocate_and_generate_new_lwe_keyswitch_key(
                from,
                to,
                base,
                levels,
                noise,
                modulus,
                &mut generator,
            )
        };
        let switch = switching(&large, &small, digits("switch")?, small_noise);
        let switch_back = digits("switch_back").map(|d| switching(&small, &large, d, large_noise));
        Some(Keys { small, large, bootstrap, switch, switch_back, small_noise, generator })
    }

    pub fn encrypt(&mut self, phase: u64) -> Word {
        let (mut fresh, noise) = (empty(&self.small), self.small_noise);
        encrypt_lwe_ciphertext(
            &self.small,
            &mut fresh,
            Plaintext(phase),
            noise,
            &mut self.generator,
        );
        Word { small: Some(fresh), large: None }
    }

    /// `table` has the output phase for each word, and its second half is minus its first.
    pub fn look_up(&self, word: &Word, table: &[u64]) -> Word {
        let ring = self.bootstrap.polynomial_size().0;
        let run = 2 * ring / table.len();
        let entries: Vec<u64> = (0..ring).map(|place| table[(place + run / 2) / run]).collect();
        let accumulator = allocate_and_trivially_encrypt_new_glwe_ciphertext(
            self.bootstrap.glwe_size(),
            &PlaintextList::from_container(entries),
            CiphertextModulus::new_native(),
        );
        let input = joined(&word.small, &word.large, &self.switch, &self.small);
        let mut output = empty(&self.large);
        programmable_bootstrap_lwe_ciphertext(&input, &mut output, &accumulator, &self.bootstrap);
        Word { small: None, large: Some(output) }
    }

    /// The phase of the one ciphertext that the server would hand on.
    pub fn decrypt(&self, word: &Word) -> u64 {
        let (whole, key) = match &self.switch_back {
            Some(back) => (joined(&word.large, &word.small, back, &self.large), &self.large),
            None => (joined(&word.small, &word.large, &self.switch, &self.small), &self.small),
        };
        decrypt_lwe_ciphertext(key, &whole).0
    }
}
