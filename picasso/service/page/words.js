// The service's codes and numbers, in plain words.

/** Why a recording will not do, in an enrolment or an attempt. */
const AGAIN = {
  "no-speech": "No speech was heard. Move closer to the microphone.",
  "noisy": "It was too noisy. Try somewhere quieter.",
  "too-loud": "It was so loud that the sound broke up. Speak more softly, or further from the microphone.",
  "clipped": "It was so loud that the sound broke up. Speak more softly, or further from the microphone.",
  "whispered": "That sounded like a whisper. Speak aloud, in your usual voice.",
  "distorted": "The line has clicks, a buzz or another distortion. Try another microphone or line.",
  "too-short": "That was too short. Say all of it, slowly.",
  "too-long": "That was too long. Say only what is asked for, once.",
  "extra-speech": "There was other speech too. Say only the words that are asked for, somewhere quiet.",
  "unclear": "That was too close to call.",
  "copy": "This is a copy of an earlier take. Each take must be recorded anew.",
  "cut-off": "It was cut off. Leave a moment’s pause before and after.",
  "line-sound": "It holds a sound that the other takes hold too, such as a prompt. Wait for that to end.",
  "other-phrase": "These are not the words of the other takes. Say the same each time.",
  "other-voice": "This is not the voice of the other takes. Let one person say them all.",
  "other-text": "These did not sound like the digits that were shown. Read exactly those.",
  "unknown-text": "The digits could not be told apart in a string, so each is now asked for alone first.",
};

const REJECTED = {
  "voice-mismatch": "The voice does not match.",
  "phrase-mismatch": "The words do not match.",
  "replayed": "This recording was heard before, so it is a replay.",
  "unknown-client": "Nobody is enrolled under this name.",
};

export const FILE_FAULTS = {
  "bad-audio": "This file cannot be read as a recording. WAV, FLAC, MP3, M4A and Ogg all work.",
  "decoder-failed": "This file is damaged, and cannot be read as a recording.",
  "too-large": "This file is too large. Upload only the few seconds that hold the words.",
  "too-long": "This recording is too long. Upload only the few seconds that hold the words.",
  "different-channels": "This recording has other speech on each channel. Upload only the caller’s side.",
};

export const STRENGTH = {
  weak: ["Weak password", "A longer one, of about three words, is much harder to imitate."],
  fair: ["Fair password", "It will work. One more word would make it stronger."],
  strong: ["Strong password", "It is long enough, and sounds different in other voices."],
};

export const whyAgain = (reason) => AGAIN[reason] ?? "That recording could not be used. Say it once more.";
export const whyRejected = (reason) => REJECTED[reason] ?? `None of the tries could be used. ${AGAIN[reason] ?? ""}`;

export const label = (code) => code[0].toUpperCase() + code.slice(1).replaceAll("-", " ");
export const signed = (ratio) => (ratio == null ? "" : `${ratio < 0 ? "−" : "+"}${Math.abs(ratio).toFixed(1)}`);
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

// Spaces at an end or in a row, and blanks and controls that look like a space or like nothing.
const UNSEEN = /^ +| +$| {2,}|[^\S ]|[\p{Cc}\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069]/gu;

/** A name with what the eye would miss spelled out, so that two names never look alike by their spaces. */
export function visible(name) {
  const point = (blank) => `‹U+${blank.codePointAt(0).toString(16).toUpperCase().padStart(4, "0")}›`;
  return name.replace(UNSEEN, (blank) => (blank[0] === " " ? "␣".repeat(blank.length) : point(blank)));
}

export const quoted = (name) => `“${visible(name)}”`;

export function duration(seconds) {
  const whole = Math.ceil(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}
