// `cargo xtask test` installs these outside the checkout, and names the folder in NODE_PATH.
import { createRequire } from 'node:module';

const require = createRequire(import.meta.url);
const markup = ['innerHTML', 'outerHTML', 'insertAdjacentHTML', 'setHTMLUnsafe', 'srcdoc'];

export default [
  require('@eslint/js').configs.recommended,
  {
    languageOptions: { globals: require('globals').browser },
    rules: {
      eqeqeq: 'error',
      'no-eval': 'error',
      'no-shadow': 'error',
      'no-var': 'error',
      'prefer-const': ['error', { destructuring: 'all' }],
      'no-restricted-properties': [
        'error',
        ...markup.map((property) => ({ property, message: 'Text must stay text: use dom.js.' })),
      ],
    },
  },
];
