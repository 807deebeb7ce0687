// The options of a client and of its methods.

import type { Status } from './results.js';

/** Most match a flag of `alc run`. */
export interface Options {
  model?: string;
  baseUrl?: string;
  script?: string;
  store?: string;
  workspace?: string;
  programDir?: string;
  protect?: string[];
  hide?: string[];
  bind?: Record<string, string>;
  set?: Record<string, string | number | boolean>;
  policy?: string;
  budgetUsd?: number;
  approver?: string;
  env?: Record<string, string>;
}

export interface Abortable {
  /** Stops the work at a safe point. A run can then be resumed. */
  signal?: AbortSignal;
}

export interface StepOptions extends Abortable {
  /** With `false`, the run is given as soon as it is on record, and goes on. */
  wait?: boolean;
}

export interface Message {
  role: 'user' | 'assistant';
  content?: string;
  calls?: { tool: string; args?: object; result: unknown; is_error?: boolean }[];
}

export interface RunOptions extends StepOptions {
  session?: string;
  user?: string;
  /** The conversation so far, in place of a session. */
  history?: readonly Message[];
  runId?: string;
  idempotencyKey?: string;
}

/** Each kind of question takes its own. */
export interface Approval extends StepOptions {
  args?: Record<string, unknown>;
  answer?: unknown;
  budget?: { usd?: number; tokens?: number; calls?: number };
  outcome?: 'happened' | 'run_again';
  result?: unknown;
  /** The run's secret deps, again. */
  deps?: Record<string, string>;
  by?: string;
}

export interface Rejection extends StepOptions {
  /** The model sees it. */
  reason?: string;
  by?: string;
}

export type Grouping = 'agent' | 'user' | 'model' | 'day';

export interface Filter {
  agent?: string;
  status?: Status;
  user?: string;
  session?: string;
  deps?: Record<string, string | number | boolean>;
  /** An age such as `7d`, a day such as `2027-01-31`, or a timestamp. */
  since?: string;
  limit?: number;
}

export interface Search extends Filter {
  q?: string;
  sort?: 'start' | 'cost';
  cursor?: string;
}

/** With neither a user nor a session, the memory that all runs share. */
export interface Remembered {
  user?: string;
  session?: string;
  name?: string;
  key?: string;
}

export interface SessionSearch {
  user?: string;
  limit?: number;
  cursor?: string;
}

/** Which runs to retry or to move. */
export interface Selection extends Abortable {
  /** An age, such as `'2h'`. */
  since?: string;
  agent?: string;
  concurrency?: number;
  dryRun?: boolean;
}

export interface Pace extends Abortable {
  deps?: object;
  concurrency?: number;
  rpm?: number;
  tpm?: number;
  budgetUsd?: number;
  retryFailed?: boolean;
}

export interface BatchOptions extends Pace {
  entry?: string;
}

export interface EvalOptions extends Pace {
  name?: string;
  dataset?: string;
  threshold?: number;
  against?: string;
  againstModel?: string;
  judgeModel?: string;
}

export interface ServeOptions extends Abortable {
  host?: string;
  port?: number;
  entries?: string[];
  runToken?: string;
  approveToken?: string;
  allowHosts?: string[];
  maxRuns?: number;
  drafts?: boolean;
  grace?: number;
  allowOrigins?: string[];
  jwks?: string;
  issuer?: string;
  audience?: string;
  claims?: Record<string, string>;
  operators?: Record<string, string | string[]>;
  tokenDep?: string;
  userBudgetUsd?: number;
}
