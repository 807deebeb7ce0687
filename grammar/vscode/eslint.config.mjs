import js from '@eslint/js';

export default [js.configs.recommended, { files: ['*.js'], languageOptions: { sourceType: 'commonjs' } }];
