// Hears a run's events for as long as its page is shown.

import { Refused, follow } from './api.js';

const PAUSE_MILLIS = 1000;

/**
 * It goes on until the run is over, and connects again after a break. A hidden tab lets go, because
 * a browser has only six connections to a server.
 * @param {string} id @param {AbortSignal} signal @param {(name: string, data: unknown) => void} hear
 */
export async function listen(id, signal, hear) {
  let [last, isOpen] = ['', true];
  while (isOpen && !signal.aborted) {
    const [before, hiding] = [last, new AbortController()];
    const letGo = () => document.hidden && hiding.abort();
    document.addEventListener('visibilitychange', letGo);
    try {
      if (last && document.hidden) hiding.abort();
      const until = AbortSignal.any([signal, hiding.signal]);
      isOpen = await follow(id, last, until, (name, data, at) => {
        last = at ?? last;
        hear(name, data);
      });
    } catch (error) {
      if (error instanceof Refused && error.code !== 'ERR_STORE' && error.code) return;
    } finally {
      document.removeEventListener('visibilitychange', letGo);
    }
    if (last === before) await new Promise((resolve) => setTimeout(resolve, PAUSE_MILLIS));
  }
}

/** Runs `work` when asked, one at a time. What is asked meanwhile is done once more. @param {() => Promise<void>} work */
export function coalesced(work) {
  let [isWorking, isStale] = [false, false];
  return async () => {
    isStale = true;
    while (isStale && !isWorking) {
      [isWorking, isStale] = [true, false];
      await work().finally(() => (isWorking = false));
    }
  };
}

/** @param {number} millis @param {AbortSignal} signal @param {() => unknown} action */
export function every(millis, signal, action) {
  const timer = setInterval(() => document.hidden || action(), millis);
  signal.addEventListener('abort', () => clearInterval(timer));
}
