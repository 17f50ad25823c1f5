import { hasText, phrase } from './language.js';

/** @typedef {{ code?: string, parameter?: string }} Problem */
/**
 * A reply has a value or a problem. Its status is 0 if no whole answer came.
 * @template T
 * @typedef {{ status: number, replayed: boolean, value?: T, problem?: Problem }} Reply
 */

/** @type {Reply<never>} */
const NO_ANSWER = { status: 0, replayed: false, problem: {} };

/**
 * @template T
 * @param {Response} response
 * @returns {Promise<Reply<T>>}
 */
async function read(response) {
  const text = await response.text();
  const body = response.headers.get('Content-Type')?.includes('json') ? JSON.parse(text) : {};
  const reply = { status: response.status, replayed: response.headers.has('Idempotent-Replayed') };
  return response.ok ? { ...reply, value: body } : { ...reply, problem: body };
}

/**
 * @template T
 * @param {string} path
 * @param {RequestInit} [init]
 * @returns {Promise<Reply<T>>}
 */
export async function ask(path, init) {
  try {
    return await read(await fetch(path, init));
  } catch {
    return NO_ANSWER;
  }
}

/**
 * Says what went wrong in the page's own words. The service's are meant for programmers, and are not all translated.
 * @param {Reply<unknown>} reply
 */
export function explain({ status, problem }) {
  if (status === 0) return phrase('unreachable');
  return hasText(problem?.code) ? phrase(problem.code) : phrase('unexpected', { status });
}

/**
 * @param {number} millis
 * @returns {Promise<undefined>}
 */
export const pause = (millis) => new Promise((resolve) => setTimeout(resolve, millis));
