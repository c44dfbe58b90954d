// Streams the microphone to one attempt or enrolment. Any page that holds its token can import this module.

// A microphone gives zeros while it wakes. One that still does after a second is awake, and gates its noise.
const WAKING_FRAMES = 50;

/** `code` is one of the service's, or microphone-denied, no-microphone or connection-lost. */
export class RecorderError extends Error {
  constructor(code, message) {
    super(message);
    this.name = "RecorderError";
    this.code = code;
  }
}

/**
 * Listens until the attempt or enrolment is over, and resolves to its last answer.
 *
 * Give `attempt` or `enrolment`, the session's id, with its `token`. `onAnswer(answer, audio)` is called each
 * time the speaker stops, with a WAV blob of what was sent since the last answer. `onLevel` gets a number
 * from 0 to 1 every 20 ms. `onListening()` is called once sound flows to the service: only then should the
 * speaker begin. Aborting `signal` stops listening, and leaves the session open.
 */
export async function listen({ attempt, enrolment, token, onListening, onLevel, onAnswer, signal }) {
  const url = new URL(`v1/${attempt ? "attempts" : "enrolments"}/${attempt ?? enrolment}/stream`, import.meta.url);
  url.protocol = url.protocol.replace("http", "ws");
  const context = new AudioContext();
  let microphone, node, socket;
  try {
    microphone = await openMicrophone();
    await context.audioWorklet.addModule(new URL("recorder-worklet.js", import.meta.url)).catch(() => {
      throw lost();
    });
    signal?.throwIfAborted();
    // A browser may start a context suspended, or suspend it for a telephone call. An open microphone lets it resume.
    context.onstatechange = () => ["running", "closed"].includes(context.state) || context.resume().catch(() => {});
    context.onstatechange();
    const options = { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" };
    node = new AudioWorkletNode(context, "picasso-recorder", options);
    context.createMediaStreamSource(microphone).connect(node);
    socket = new WebSocket(url);

    return await new Promise((resolve, reject) => {
      const frames = [];
      let listening = false;
      node.port.onmessage = ({ data }) => {
        frames.push(data);
        onLevel?.(level(data));
        if (socket.readyState !== WebSocket.OPEN) return;
        socket.send(data);
        if (listening || !(data.some(Boolean) || frames.length > WAKING_FRAMES)) return;
        listening = true;
        onListening?.();
      };
      socket.onopen = () => {
        socket.send(JSON.stringify({ token, rate: context.sampleRate }));
        for (const frame of frames) socket.send(frame); // what was said while connecting
      };
      socket.onmessage = ({ data }) => {
        const answer = JSON.parse(data);
        if (answer.code) return reject(new RecorderError(answer.code, answer.detail));
        onAnswer?.(answer, wav(frames.splice(0), context.sampleRate));
        if (answer.state !== "more" && answer.decision !== "repeat") resolve(answer);
      };
      socket.onclose = () => reject(lost());
      microphone.getTracks()[0].onended = () => reject(new RecorderError("no-microphone", "the microphone stopped"));
      signal?.addEventListener("abort", () => reject(signal.reason));
    });
  } finally {
    node?.port.close();
    socket?.close();
    microphone?.getTracks().forEach((track) => track.stop());
    context.close();
  }
}

async function openMicrophone() {
  // These treatments are made for listeners. They change a voice, and differ from one browser to the next.
  const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
  try {
    return await navigator.mediaDevices.getUserMedia({ audio });
  } catch (error) {
    if (error.name === "NotAllowedError") throw new RecorderError("microphone-denied", "the microphone was denied");
    throw new RecorderError("no-microphone", "no microphone can be used; a page needs HTTPS or localhost for one");
  }
}

function lost() {
  return new RecorderError("connection-lost", "the connection to the service was lost");
}

/** From 0 at -60 dB of full scale, to 1 at full scale. */
function level(frame) {
  const power = frame.reduce((sum, sample) => sum + sample * sample, 0) / frame.length / 32768 ** 2;
  return Math.max(0, 1 + Math.log10(power) / 6);
}

function wav(frames, rate) {
  const bytes = frames.reduce((sum, frame) => sum + frame.byteLength, 0);
  const long = (...values) => new Uint32Array(values);
  const short = (...values) => new Uint16Array(values);
  const format = [long(16), short(1, 1), long(rate, 2 * rate), short(2, 16)]; // mono, 16-bit PCM
  return new Blob(["RIFF", long(36 + bytes), "WAVEfmt ", ...format, "data", long(bytes), ...frames], { type: "audio/wav" });
}
