// Numbers, times and statuses, as people read them.

/** @import { Status } from './types.js' */
import { h } from './dom.js';

/** @type {Record<Status, string>} */
export const STATUS_NAMES = {
  pending: 'Running',
  human_required: 'Waiting',
  success: 'Done',
  failed: 'Failed',
};

/** @param {{status: Status, error: {code: string} | null}} run */
export function statusPill({ status, error }) {
  return error?.code === 'ERR_CANCELLED'
    ? h('span', 'pill', 'Cancelled')
    : h('span', `pill ${status}`, STATUS_NAMES[status]);
}

/** @param {string} id */
export function runAddress(id) {
  return `#/runs/${encodeURIComponent(id)}`;
}

/** @param {string} id @param {string} label */
export function runLink(id, label) {
  return h('a', { class: 'link', href: runAddress(id) }, label);
}

/** @param {string} id @param {string | null | undefined} user */
export function sessionAddress(id, user) {
  return `#/sessions/${encodeURIComponent(id)}${user ? `?${new URLSearchParams({ user })}` : ''}`;
}

/** @param {{status: Status}} run */
export function isOver({ status }) {
  return status === 'success' || status === 'failed';
}

/** It rounds up, so that a bound stays one. */
const compact = new Intl.NumberFormat('en', {
  notation: 'compact',
  maximumFractionDigits: 1,
  roundingMode: 'ceil',
});

/** @param {number} number */
export function count(number) {
  return number < 1e6 ? number.toLocaleString('en') : compact.format(number);
}

/** @param {number} number @param {string} noun */
export function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? '' : 's'}`;
}

/** A journal counts money in billionths of a dollar. */
export const BILLION = 1e9;

/** As `alc trace` writes it: rounded up to a hundredth of a cent. @param {number | null} usd */
export function dollars(usd) {
  if (usd === null) return 'no price';
  const units = Math.ceil(Math.round(usd * BILLION) / 1e5);
  return `$${(units / 1e4).toFixed(units % 100 ? 4 : 2)}`;
}

/** @param {number} millis */
export function duration(millis) {
  if (millis < 1000) return `${millis} ms`;
  if (millis < 60_000) return `${(millis / 1000).toFixed(1)} s`;
  const minutes = Math.floor(millis / 60_000);
  return minutes < 60
    ? `${minutes} min ${Math.floor(millis / 1000) % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @param {string | number} moment */
export function time(moment) {
  const date = new Date(moment);
  const isToday = date.toDateString() === new Date().toDateString();
  const day = /** @type {const} */ ({ month: 'short', day: 'numeric' });
  const text = date.toLocaleString([], {
    hour: 'numeric',
    minute: '2-digit',
    ...(!isToday && day),
  });
  return h('time', { title: date.toLocaleString() }, text);
}
