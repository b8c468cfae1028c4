import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { downloadWords } from '../../../../cards/feishu-downloads.ts';
import { type Api, type ApiCall, data } from '../api.ts';
import { hasFault } from '../errors.ts';
import { ifScopeMissing } from './text.ts';

const SAMPLE_RATE = 16_000;
/** Feishu recognises a minute at a time. */
const MINUTE_BYTES = 60 * SAMPLE_RATE * 2;
const MOST_MINUTES = 10;

const Recognised = data(z.object({ recognition_text: z.string().default('') }));

/** Ogg Opus, as Feishu records it, to the 16-bit mono samples that it recognises. */
async function toPcm(ogg: Uint8Array): Promise<Buffer> {
  const { OggOpusDecoder } = await import('ogg-opus-decoder');
  // The decoder resamples, although its types leave that option out.
  const options = { sampleRate: SAMPLE_RATE, forceStereo: false };
  const decoder = new OggOpusDecoder(options);
  await decoder.ready;
  const decoded = await decoder.decodeFile(ogg).catch(() => undefined);
  decoder.free();
  const [samples] = decoded?.channelData ?? [];
  if (!samples?.length) throw downloadWords.refusal((t) => t.undecodable);
  return Buffer.from(new Int16Array(samples.map((sample) => Math.max(-1, Math.min(1, sample)) * 32_767)).buffer);
}

async function recognise(api: Api, pcm: Buffer): Promise<string> {
  const config = { file_id: randomBytes(8).toString('hex'), format: 'pcm', engine_type: '16k_auto' };
  const call: ApiCall = {
    method: 'POST',
    endpoint: 'speech_to_text/v1/speech/file_recognize',
    body: { speech: { speech: pcm.toString('base64') }, config },
    optional: true,
  };
  try {
    return (await api.call(call, Recognised).catch(ifScopeMissing('speech_to_text:speech'))).recognition_text;
  } catch (error) {
    // The free plan has no recognition, and says so as a rate limit.
    throw hasFault(error, 'rate') ? downloadWords.refusal((t) => t.noRecognition) : error;
  }
}

export async function transcribe(api: Api, ogg: Uint8Array): Promise<string> {
  const pcm = await toPcm(ogg);
  if (pcm.length > MOST_MINUTES * MINUTE_BYTES) throw downloadWords.refusal((t) => t.voiceTooLong(MOST_MINUTES));
  const minutes = Array.from({ length: Math.ceil(pcm.length / MINUTE_BYTES) }, (_, at) =>
    pcm.subarray(at * MINUTE_BYTES, (at + 1) * MINUTE_BYTES),
  );
  const text = (await Promise.all(minutes.map((minute) => recognise(api, minute)))).join(' ').trim();
  if (!text) throw downloadWords.refusal((t) => t.noWords);
  return text;
}
