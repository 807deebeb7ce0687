// The gateway's replies, as `/openapi.json` describes them. Only the type checker reads this file.

/**
 * @typedef {'pending' | 'success' | 'failed' | 'human_required'} Status
 * @typedef {{code: string, message: string, field?: string}} Problem
 * @typedef {{type?: string | string[], description?: string, enum?: unknown[], const?: unknown,
 *   anyOf?: Schema[], oneOf?: Schema[], properties?: Record<string, Schema>, required?: string[],
 *   additionalProperties?: Schema | boolean, items?: Schema, format?: string, default?: unknown,
 *   minimum?: unknown, maximum?: unknown, minLength?: number, maxLength?: number,
 *   minItems?: number, maxItems?: number, pattern?: string, $ref?: string,
 *   $defs?: Record<string, Schema>, target?: () => Schema}} Schema
 * @typedef {{name: string, type: Type}} Named
 * @typedef {{min?: unknown, max?: unknown, scale?: number, min_length?: number,
 *   max_length?: number, pattern?: string, test?: {message: string}}} Constraint
 * @typedef {string | {list?: Type, optional?: Type, tuple?: Type[], enum?: {cases: string[]},
 *   map?: Type, union?: {tag: string, cases: Named[]}, itself?: string,
 *   refined?: {base: Type, constraints: Constraint[]}, recursive?: {group: Named[], index: number},
 *   record?: {fields: (Named & {doc?: string, default?: unknown, presence?: string})[]}}} Type
 * @typedef {{model_calls: number, tool_calls: number, input_tokens: number,
 *   output_tokens: number, usd: number | null}} Bound
 * @typedef {Bound & {retries: number, cached_tokens: number}} Usage
 * @typedef {{name: string, kind: string, description: string, input_schema: Schema,
 *   deps_schema: Schema, takes_sessions: boolean, bound: Bound | null,
 *   unattended: {tool: string, text: string}[]}} Agent
 * @typedef {{path: string, action: string, action_input: unknown, observation: string | null,
 *   is_error: boolean, refused?: boolean, duration_ms: number}} Call
 * @typedef {{path: string, agent: string | null, model: string | null, thought: string | null,
 *   observation: string | null, answer: unknown, calls: Call[], usage: Usage,
 *   duration_ms: number}} Turn
 * @typedef {{kind: string, path: string, value: unknown}} Note
 * @typedef {{usd: number | null, tokens: number | null, calls: number | null}} Budget
 * @typedef {{calls: number, input_tokens: number, output_tokens: number, usd: number}} Amount
 * @typedef {{id: string, path: string, deadline?: number, by?: 'user'} & Question} Pending
 * @typedef {(
 *   {kind: 'approval', tool: string, args: Record<string, unknown>, input: Type,
 *     within?: string, broken?: {rule: string, why: string}[]} |
 *   {kind: 'input', question: string, output: Type} |
 *   {kind: 'secret', tool: string, deps: string[]} |
 *   {kind: 'stuck', agent: string, failure: Problem} |
 *   {kind: 'budget', limit: Budget, spent: Amount, needed: Amount} |
 *   {kind: 'outcome', tool: string, args: unknown, key: string, reason: string, output: Type,
 *     needs_result: boolean})} Question
 * @typedef {{run_id: string, agent_name: string, status: Status, started_at: string,
 *   duration_ms: number, usage: Usage, error: Problem | null}} Summary
 * @typedef {{calls: number, input_tokens: number, output_tokens: number, usd: number,
 *   unpriced_calls: number}} Cost
 * @typedef {Summary & {preview: string, user: string | null, cost: Cost | null}} Listed
 * @typedef {{key: string | null, runs: number, cost: Cost}} Group
 * @typedef {{run_id: string, status: Status, bound: Bound | null, error: Problem | null}} Mended
 * @typedef {{runs: number, sessions: number, memory_entries: number,
 *   stays: string[]}} Erased
 * @typedef {{name: string, user: string | null, session_id: string | null, key: string,
 *   value: unknown, expires_at: string | null}} Remembered
 * @typedef {{session_id: string, user: string | null, agent_name: string | null,
 *   updated_at: string | null, preview: string}} ListedSession
 * @typedef {{run_id: string | null, updated_at: string | null, message: string, answer: string,
 *   calls: {tool: string, args: unknown, result: string | null, is_error: boolean}[],
 *   status: Status, error: string | null}} Round
 * @typedef {{session_id: string, active_run: string | null, waiting_runs: string[],
 *   summary: string | null, exchanges: Round[]}} Session
 * @typedef {{runs: Listed[], next_cursor: string | null}} Page
 * @typedef {Summary & {final_answer: unknown, unverified: boolean, bound: Bound | null,
 *   retryable?: boolean, reserved?: Usage, turns: Turn[], events: Note[], pending: Pending[]}} Trace
 * @typedef {{agent: string, path: string, offset: number, text: string}} Draft
 * @typedef {{agent: string, path: string, value: unknown}} PartialAnswer
 * @typedef {{agent_name: string, inputs: unknown, deps?: unknown, session_id: string | null,
 *   user?: string}} Start
 * @typedef {{nodes: {kind: string, name: string}[],
 *   edges: {from: number, to: number, label: string}[]}} Graph
 */

/**
 * What a page is given. `changed` says that a run has, and `again` shows the page afresh.
 * @typedef {{view: HTMLElement, name: string, options: URLSearchParams, signal: AbortSignal,
 *   changed: () => void, again: () => void}} Visit
 */

export {};
