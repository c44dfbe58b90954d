"""The first stage: phones, ALISP units and whole words, as HMMs."""
