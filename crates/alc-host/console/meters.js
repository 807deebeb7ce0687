// What a run has used, against the most that it can.

/** @import { Trace } from './types.js' */
import { h } from './dom.js';
import { count, dollars } from './format.js';

/** @param {string} name @param {string} value @param {string} of @param {number} share */
function meter(name, value, of, share) {
  const bar = h('span', '');
  bar.style.width = share > 0 ? `${Math.min(100, Math.max(1.5, share * 100))}%` : '0';
  return h(
    'div',
    'meter',
    h('dt', '', name),
    h('dd', '', h('strong', '', value), ' ', h('span', 'muted', of), h('span', 'bar', bar)),
  );
}

/** What has been used so far: a call under way is in `usage` at its worst. @param {Trace} trace */
function usedBy({ usage, reserved }) {
  if (!reserved) return usage;
  return {
    ...usage,
    usd: usage.usd === null ? null : Math.max(0, usage.usd - Number(reserved.usd)),
    input_tokens: usage.input_tokens - reserved.input_tokens,
    output_tokens: usage.output_tokens - reserved.output_tokens,
  };
}

/** @param {Trace} trace */
export function meters(trace) {
  const [usage, { bound }] = [usedBy(trace), trace];
  /**
   * @param {string} name @param {number | null} used @param {number | null | undefined} most
   * @param {(number: number) => string} format
   */
  const against = (name, used, most, format) => {
    if (used === null) return meter(name, '—', 'no price', 0);
    if (most === null || most === undefined) return meter(name, format(used), '', 0);
    return meter(name, format(used), `of ${format(most)}`, Number(used) / Number(most));
  };
  const tokens = (/** @type {{input_tokens: number, output_tokens: number}} */ of) =>
    Number(of.input_tokens) + Number(of.output_tokens);
  const cached = Math.floor((100 * usage.cached_tokens) / usage.input_tokens) || 0;
  return [
    against('Cost', usage.usd, bound?.usd, dollars),
    against('Model calls', usage.model_calls, bound?.model_calls, count),
    against('Tool calls', usage.tool_calls, bound?.tool_calls, count),
    against('Tokens', tokens(usage), bound && tokens(bound), count),
    meter('Cache hits', `${cached}%`, 'of input', cached / 100),
  ];
}
