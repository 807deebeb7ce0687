// Runs alc's agents from TypeScript. `alc -i support.al -o support.ts` generates their typed module.

export { Agents, Remote } from './agents.js';
export type { Server } from './agents.js';
export { AlcError, ToolError, UnknownOutcome } from './errors.js';
export { load } from './load.js';
export type * from './options.js';
export { API_VERSION, requireApi } from './program.js';
export type { Call, Program, Tool } from './program.js';
export type * from './results.js';
export { Run } from './run.js';
export { file } from './values.js';
export type { Decimal, File } from './values.js';
