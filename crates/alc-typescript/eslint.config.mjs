// `cargo xtask test` installs these outside the checkout, and names the folder in NODE_PATH.
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);

export default [
  require('@eslint/js').configs.recommended,
  ...require('typescript-eslint').configs.recommended,
  { languageOptions: { globals: require('globals').node } },
];
