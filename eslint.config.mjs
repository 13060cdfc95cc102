import js from '@eslint/js';
import stylistic from '@stylistic/eslint-plugin';
import globals from 'globals';

const PAGES = 'app/admin/pages/**';

export default [
    js.configs.recommended,
    {
        files: ['**/*.js'],
        ignores: [PAGES],
        languageOptions: {sourceType: 'commonjs', globals: globals.node},
    },
    {
        files: [`${PAGES}/*.js`],
        languageOptions: {globals: {...globals.browser, Chart: 'readonly'}},
        plugins: {stylistic},
        rules: {
            'curly': 'error',
            'eqeqeq': 'error',
            'no-eval': 'error',
            'no-restricted-properties': [
                'error',
                {property: 'innerHTML'},
                {property: 'outerHTML'},
                {property: 'insertAdjacentHTML'},
                {object: 'document', property: 'write'},
            ],
            'no-shadow': 'error',
            'no-var': 'error',
            'prefer-const': 'error',
            'stylistic/indent': ['error', 4, {SwitchCase: 0}],
            'stylistic/max-len': ['error', 100],
            'stylistic/quotes': ['error', 'single', {avoidEscape: true}],
            'stylistic/semi': 'error',
        },
    },
];
