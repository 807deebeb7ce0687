// What comes back from the engine. These have the names that its JSON has everywhere.

export type Status = 'pending' | 'human_required' | 'success' | 'failed';

export interface Failure {
  code: string;
  message: string;
}

/** What a run waits for. */
export type Question = { id: string; path: string; deadline?: number; by?: 'user' } & (
  | { kind: 'approval'; tool: string; args: Record<string, unknown> }
  | { kind: 'input'; question: string }
  | { kind: 'secret'; tool: string; deps: string[] }
  | { kind: 'stuck'; agent: string; failure: Failure }
  | { kind: 'budget'; limit: object; spent: object; needed: object }
  | { kind: 'outcome'; tool: string; args: Record<string, unknown>; key: string; reason: string }
);

export interface Usage {
  model_calls: number;
  retries: number;
  tool_calls: number;
  input_tokens: number;
  cached_tokens: number;
  output_tokens: number;
  usd: number | null;
}

export interface Turn {
  index: number;
  path: string;
  agent: string | null;
  thought: string | null;
  calls: { action: string; action_input: unknown; observation: string | null; is_error: boolean }[];
  answer: unknown;
  usage: Usage;
  [more: string]: unknown;
}

/** What `alc run --json` prints. */
export interface Trace {
  run_id: string;
  agent_name: string;
  status: Status;
  error: Failure | null;
  /** It has failed at a step that could end otherwise a second time. */
  retryable?: true;
  final_answer: unknown;
  usage: Usage;
  turns: Turn[];
  [more: string]: unknown;
}

export type Event = { id: number | null } & (
  | { kind: 'start'; data: { run_id: string; agent_name: string; inputs: unknown } }
  | { kind: 'delta'; data: { agent: string; path: string; offset: number; text: string } }
  | { kind: 'partial'; data: { agent: string; path: string; value: unknown } }
  | { kind: 'turn'; data: Turn }
  | { kind: 'human_required'; data: { run_id: string; pending: Question[] } }
  | { kind: 'done'; data: Trace }
  | { kind: 'error'; data: { run_id: string; status: Status; error: Failure } }
);

/** What model calls used. `usd` leaves out those whose price is unknown. */
export interface Cost {
  calls: number;
  input_tokens: number;
  output_tokens: number;
  usd: number;
  unpriced_calls: number;
}

export interface Erased {
  runs: number;
  sessions: number;
  memory_entries: number;
  /** What it could not reach, in words. */
  stays: string[];
}

export interface Group {
  key: string | null;
  runs: number;
  cost: Cost;
}

export interface Page {
  runs: {
    run_id: string;
    agent_name: string;
    status: Status;
    started_at: string;
    user: string | null;
    session_id: string | null;
    cost: Cost | null;
    usage: Usage;
  }[];
  next_cursor: string | null;
}

export interface MemoryPage {
  entries: {
    name: string;
    user: string | null;
    session_id: string | null;
    key: string;
    value: unknown;
    expires_at: string | null;
  }[];
  next_cursor: string | null;
}

export interface SessionPage {
  sessions: {
    session_id: string;
    user: string | null;
    agent_name: string | null;
    updated_at: string | null;
    preview: string;
  }[];
  next_cursor: string | null;
}

export interface Session {
  session_id: string;
  user: string | null;
  active_run: string | null;
  waiting_runs: string[];
  exchanges: {
    run_id: string | null;
    updated_at: string | null;
    message: string;
    calls: {
      agent: string;
      tool: string;
      args: unknown;
      result: string | null;
      is_error: boolean;
    }[];
    answer: string;
    status: Status;
    error: string | null;
  }[];
}

/** One of many runs that were retried or moved. */
export interface Mended {
  run_id: string;
  status: Status;
  bound: { model_calls: number; tool_calls: number; usd: number | null } | null;
  /** Why it was left as it was. */
  error: Failure | null;
}

/** What a model was sent, less secrets. */
export interface Sent {
  turn: number;
  path: string;
  model: string;
  url: string | null;
  headers: Record<string, string>;
  body: string;
}

/** Where the rows of a batch stand. */
export interface Tally {
  succeeded: number;
  failed: number;
  paused: number;
  open: number;
  usd: number | null;
  /** Why some have no result yet. */
  reason: string | null;
}

/** What `alc eval --json` prints. */
export interface Report {
  name: string;
  ok: boolean;
  programs: { label: string; cases: number; passed: number; [more: string]: unknown }[];
  [more: string]: unknown;
}
