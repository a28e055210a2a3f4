// The server's routes. Paths are relative, so that a proxy may serve the page under a prefix.

import {ask} from './dialogs.js';
import {changeSetting, setting} from './settings.js';

/**
 * @typedef {{total: number, cache: number, processed: number, time_ms: number}} Progress
 *
 * @typedef {object} Timings
 * @property {number} cache_n
 * @property {number} prompt_n
 * @property {number} prompt_per_second
 * @property {number} predicted_n
 * @property {number} predicted_per_second
 *
 * @typedef {{content?: string, reasoning_content?: string, reasoning?: string}} Delta
 *
 * @typedef {object} Chunk
 * @property {{delta?: Delta, finish_reason?: string}[]} [choices]
 * @property {Progress} [prompt_progress]
 * @property {Timings} [timings]
 * @property {{message: string}} [error]
 *
 * @typedef {object} Status
 * @property {{name: string, bytes: number, context: number}[]} models
 * @property {Record<'running'|'waiting'|'finished', number>} requests
 * @property {Record<'budget'|'weights'|'active'|'cached', number>} memory
 * @property {Record<'prompt_computed'|'prompt_reused'|'generated'|'drafted'|'accepted', number>}
 *     tokens
 * @property {{settings: {mode: string}, summary: [string, string][]}} power
 */

const UNAUTHORIZED = 401;

export class KeyRefused extends Error {}

/** @type {Promise<string>|undefined} shared by all requests that wait for a key */
let keyQuestion;

async function askForKey() {
  const label = setting('key') ? 'The server refused that key. Enter another.' :
                                 'This server was started with --api-key. Enter the key.';
  keyQuestion ??= ask({title: 'API key', label, isKey: true});
  const key = await keyQuestion;
  keyQuestion = undefined;
  if (!key) {
    throw new KeyRefused('The server needs an API key. Enter it in the settings.');
  }
  changeSetting('key', key);
}

/** @returns {never} */
function failToConnect() {
  throw new Error('The server does not answer. Check that burro serve is running.');
}

/**
 * @param {string} path
 * @param {RequestInit} options
 * @returns {Promise<Response>}
 */
async function request(path, options = {}) {
  const headers = new Headers(options.headers);
  if (setting('key')) {
    headers.set('Authorization', `Bearer ${setting('key')}`);
  }
  const response = await fetch(path, {...options, headers, cache: 'no-store'}).catch(failToConnect);
  if (response.status === UNAUTHORIZED) {
    await askForKey();
    return request(path, options);
  }
  if (!response.ok) {
    const body = await response.json().catch(() => null);
    throw new Error(body?.error?.message ?? `The server answered with status ${response.status}.`);
  }
  return response;
}

/** @param {Response} response */
async function* linesOf(response) {
  const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  while (reader) {
    const piece = await reader.read().catch(() => null);
    if (!piece || piece.done) {
      return;
    }
    const lines = (rest + piece.value).split('\n');
    rest = lines.pop() ?? '';
    yield* lines;
  }
}

/** @returns {Promise<string[]>} those that can chat */
export async function listModels() {
  /** @type {{data: {id: string, capabilities?: string[]}[]}} */
  const list = await (await request('v1/models')).json();
  return list.data.filter((model) => model.capabilities?.includes('completion')).map(({id}) => id);
}

/** @returns {Promise<Status>} */
export async function fetchStatus() {
  return (await request('status')).json();
}

/** @param {string} mode */
export async function changePowerMode(mode) {
  await request('power', {method: 'POST', body: JSON.stringify({mode})});
}

/**
 * @param {object} fields of a chat completion
 * @param {AbortSignal} signal
 */
export async function* streamChat(fields, signal) {
  const streaming = {stream: true, stream_options: {include_usage: true}, return_progress: true};
  const body = JSON.stringify({...fields, ...streaming});
  const headers = {'Content-Type': 'application/json'};
  const response = await request('v1/chat/completions', {method: 'POST', headers, body, signal});
  for await (const line of linesOf(response)) {
    const data = line.startsWith('data:') ? line.slice('data:'.length).trim() : '';
    if (data === '[DONE]') {
      return;
    }
    /** @type {Chunk} */
    const chunk = data ? JSON.parse(data) : {};
    if (chunk.error) {
      throw new Error(chunk.error.message);
    }
    yield chunk;
  }
  throw new Error('The connection ended before the reply did.');
}
