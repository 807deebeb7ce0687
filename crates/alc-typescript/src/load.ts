// A client straight from a source, for a script.

import { Agents } from './agents.js';
import { AlcError } from './errors.js';
import { Link } from './link.js';
import type { Options } from './options.js';
import type { Tool } from './program.js';

interface Compiled {
  text: string | null;
  tools: Record<string, string>;
  code: string;
  diagnostics: string;
  folder: string;
  files: string[];
}

/** Compiles a source. With no generated types, its agents are called through `run`. */
export async function load(
  path: string,
  options: Options & { tools?: Record<string, Tool<never, unknown>> | object } = {},
): Promise<Agents> {
  const link = new Link(new Map());
  const compiling = link.ask('compile', { file: path, language: 'javascript' }).reply<Compiled>();
  const { text, tools, code, diagnostics, folder, files } = await compiling.finally(() =>
    link.end(),
  );
  if (text === null) throw new AlcError(code, `\`${path}\` does not compile:\n${diagnostics}`);
  if (diagnostics) process.emitWarning(diagnostics);
  const protect = [...files, ...(options.protect ?? [])];
  return new Agents(
    { tools: Object.entries(tools), bundle: text },
    { programDir: folder, ...options, protect },
  );
}
