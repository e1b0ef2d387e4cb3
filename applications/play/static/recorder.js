// The microphone, as a button. It imports nothing, so that the labs' widgets can use it too.

const RATE = 16000;
const MOST_SECONDS = 30;

/** Make `button` start and stop a recording, and hand each one to `onRecording` as a WAV Blob. */
export function recorder(button, onRecording, onError) {
  const label = button.textContent;
  let stop = null;

  button.addEventListener("click", async () => {
    if (stop) return stop();
    stop = () => {}; // A second click while the browser asks for permission does nothing.
    let stream;
    try {
      // The models were trained on plain recordings, not on what a call's filters leave.
      const audio = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
      stream = await navigator.mediaDevices.getUserMedia({ audio });
      const media = new MediaRecorder(stream);
      const recorded = new Promise((resolve) => (media.ondataavailable = resolve));
      const timer = setTimeout(() => media.stop(), MOST_SECONDS * 1000);
      stop = () => media.stop();
      media.start();
      button.textContent = "Stop";
      button.classList.add("recording");
      const { data } = await recorded;
      clearTimeout(timer);
      onRecording(await wav(data));
    } catch (error) {
      onError(stream ? "the recording is too short" : `no microphone: ${error.message}`);
    } finally {
      stream?.getTracks().forEach((track) => track.stop());
      button.textContent = label;
      button.classList.remove("recording");
      stop = null;
    }
  });
}

/** Return a file that the server can read: the browser converts a phone's voice memo. */
export async function readable(file) {
  if (!/\.(m4a|mp4|aac|webm)$/i.test(file.name)) return file;
  return new File([await wav(file).catch(() => file)], file.name); // The server explains damage.
}

/** Decode any sound that the browser knows, and return its first channel as a 16-bit WAV file. */
async function wav(blob) {
  const sound = await new OfflineAudioContext(1, 1, RATE).decodeAudioData(await blob.arrayBuffer());
  const samples = sound.getChannelData(0);
  const data = Int16Array.from(samples, (x) => Math.max(-1, Math.min(1, x)) * 32767);
  const long = (...values) => Uint32Array.from(values);
  const short = (...values) => Uint16Array.from(values);
  const format = ["fmt ", long(16), short(1, 1), long(RATE, 2 * RATE), short(2, 16)];
  const header = ["RIFF", long(36 + data.byteLength), "WAVE", ...format];
  return new Blob([...header, "data", long(data.byteLength), data], { type: "audio/wav" });
}
