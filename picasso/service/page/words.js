// The service's codes and numbers, in plain words.

export const REPEAT = {
  "no-speech": "No speech was heard. Move closer to the microphone.",
  "noisy": "It was too noisy to be sure. Try somewhere quieter.",
  "too-short": "That was too short. Say all of it, slowly.",
  "extra-speech": "There was other speech too. Say only the words that are asked for.",
  "unclear": "That was too close to call.",
};

export const REJECT = {
  "voice-mismatch": "The voice does not match.",
  "phrase-mismatch": "The words do not match.",
  "replayed": "This recording was heard before, so it is a replay.",
  "no-speech": "No speech was heard in any of the tries.",
  "too-short": "Each try was too short.",
  "unknown-client": "Nobody is enrolled under this name.",
};

export const STRENGTH = {
  weak: ["Weak password", "A longer one, of about three words, is much harder to imitate."],
  fair: ["Fair password", "It will work. One more word would make it stronger."],
  strong: ["Strong password", "It is long enough, and sounds different in other voices."],
};

export const sentence = (text) => text[0].toUpperCase() + text.slice(1).replace(/\.?$/, ".");
export const label = (code) => code[0].toUpperCase() + code.slice(1).replaceAll("-", " ");
export const signed = (ratio) => (ratio == null ? "" : `${ratio < 0 ? "−" : "+"}${Math.abs(ratio).toFixed(1)}`);

export function duration(seconds) {
  if (seconds < 120) return `${Math.ceil(seconds)} s`;
  return seconds < 7200 ? `${Math.ceil(seconds / 60)} min` : `${Math.ceil(seconds / 3600)} h`;
}
