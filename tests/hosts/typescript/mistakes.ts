// Never run. The compiler reports each expected error that it does not find.

import { Payroll } from './payroll.js';
import { Shop } from './shop.js';

const pay = () => {};

// @ts-expect-error: the tools are missing.
new Payroll({});
// @ts-expect-error: a tool is missing.
new Payroll({ tools: { pay } });
// @ts-expect-error: its result has the wrong type.
new Payroll({ tools: { pay, next: async () => '' } });
// @ts-expect-error: it wants more than it gets.
new Payroll({ tools: { pay, next: (input: { n: number; m: number }) => input.m } });
// @ts-expect-error: the answer is a number.
export const total: string = (await Payroll.remote('').count({ steps: [] })).answer;
// @ts-expect-error: the deps are missing.
await Shop.remote('').clerk({ order: '' });
// @ts-expect-error: a decimal is a string.
await Shop.remote('').charge({ order: '', amount: 19.9 });
