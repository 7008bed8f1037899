import { lintSource } from '@secretlint/core';
import { secretLintProfiler } from '@secretlint/profiler';
import { rules as presetRules } from '@secretlint/secretlint-rule-preset-recommend';
import type { Path } from '../core/path.ts';
import { findGenericSecrets, LOCAL_CREDENTIALS } from './generic-rules.ts';

export interface Finding {
  /** A description that is safe to display. */
  readonly kind: string;
  /** Identifies the secret regardless of line wrapping. Never display it. */
  readonly secret: string;
  /** Where the match starts, which may be at the name of the secret. */
  readonly offset: number;
  /** The range of the content to redact. */
  readonly start: number;
  readonly end: number;
}

interface Rule {
  readonly kind: string;
  readonly falsePositive?: RegExp;
}

type Config = Parameters<typeof lintSource>[0]['options']['config'];

// The profiler cannot be disabled, and retains every mark for the lifetime of the process.
secretLintProfiler.mark = (): void => {};

/**
 * The rules for vendor-specific formats, by the preset's rule ID. Two of its rules are omitted:
 * `filter-comments`, with which a file could disable the scan, and `gcp`, which reads from the disk
 * and whose JSON keys match `privatekey`.
 */
export const RULES: Record<string, Rule> = {
  privatekey: { kind: 'a private key' },
  aws: { kind: 'an AWS key', falsePositive: /EXAMPLE/ },
  github: { kind: 'a GitHub token' },
  gitlab: { kind: 'a GitLab token', falsePositive: /^glpat-([a-z_-]+|[A-Z_-]+)$/ },
  npm: { kind: 'an npm token', falsePositive: /^["'<$]/ },
  slack: { kind: 'a Slack token', falsePositive: /^\D*$/ },
  openai: { kind: 'an OpenAI key' },
  anthropic: { kind: 'an Anthropic key' },
  groq: { kind: 'a Groq key' },
  huggingface: { kind: 'a Hugging Face token', falsePositive: /^hf_[A-Z]?[a-z]+([A-Z][a-z]{2,})*$/ },
  linear: { kind: 'a Linear key' },
  notion: { kind: 'a Notion token' },
  figma: { kind: 'a Figma token' },
  sendgrid: { kind: 'a SendGrid key', falsePositive: /^.{0,45}$/ },
  shopify: { kind: 'a Shopify token' },
  grafana: { kind: 'a Grafana token' },
  databricks: { kind: 'a Databricks token' },
  docker: { kind: 'a Docker token' },
  vercel: { kind: 'a Vercel token', falsePositive: /^\D*$/ },
  'hashicorp-vault': { kind: 'a Vault token' },
  '1password': { kind: 'a 1Password token' },
  basicauth: { kind: 'a password in a URL', falsePositive: LOCAL_CREDENTIALS },
  'database-connection-string': { kind: 'a database password', falsePositive: LOCAL_CREDENTIALS },
  // Only `EXTRA_PATTERNS` implements the rest.
  stripe: { kind: 'a Stripe key' },
  pypi: { kind: 'a PyPI token' },
  digitalocean: { kind: 'a DigitalOcean token' },
  age: { kind: 'an age key' },
};
const RULE_PREFIX = '@secretlint/secretlint-rule-';
const PLACEHOLDER = /x{16}/i;

/** Formats that the preset misses, such as EC, Ed25519, PGP, encrypted and quoted keys. Group 1 is the secret. */
const EXTRA_PATTERNS: Record<string, RegExp> = {
  privatekey:
    /-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:(?!-----)[^]){0,200}?([A-Za-z0-9+/]{60}[^-]{0,10000})[^-]*(?:-----END [A-Z0-9 ]{0,40}-----)?/g,
  aws: /secret_?access_?key["']?[ \t]{0,40}[:=][ \t]{0,40}["']?([A-Z0-9/+]{39}[/+])(?![\w/+])/gi,
  anthropic: /(sk-ant-[a-z]{3,8}\d\d-[\w-]{80,200})/g,
  openai: /(sk-[\w-]{20,200}T3BlbkFJ[\w-]{20,200})/g,
  stripe: /\b([sr]k_live_[A-Za-z0-9]{24,250})/g,
  pypi: /(pypi-AgEIcHlwaS5vcmc[\w-]{50,1000})/g,
  digitalocean: /\b(do[opr]_v1_[0-9a-f]{64})/g,
  age: /(AGE-SECRET-KEY-1[A-Z0-9]{58})/g,
};

const config = {
  rules: presetRules
    .filter((rule) => rule.meta.id.slice(RULE_PREFIX.length) in RULES)
    .map((rule) => ({
      id: rule.meta.id,
      rule,
      options: { enableIDScanRule: true },
      allowMessageIds: rule.meta.id.endsWith('-aws') ? ['AWSAccountID'] : [],
    })),
} as Config;

/** The secrets in `content`. Those of vendor-specific rules come first, because their `kind` is more precise. */
export async function scanForSecrets(path: Path, content: string): Promise<Finding[]> {
  const { messages } = await lintSource({
    // secretlint throws on an empty `filePath`.
    source: { filePath: path || 'text', content, contentType: 'text' },
    options: { config, noPhysicFilePath: true },
  });
  const matches = messages.map(({ ruleId, data, range: [offset] }) => {
    // The first value of `data` is the secret. `range` is unusable: the AWS rule starts it at the secret's name.
    const text = String(Object.values(data ?? {})[0]);
    const start = Math.max(content.indexOf(text, offset), offset);
    return { rule: ruleId.slice(RULE_PREFIX.length), text, offset, start, end: start + text.length };
  });
  for (const [rule, pattern] of Object.entries(EXTRA_PATTERNS)) {
    for (const { 0: match, 1: text = '', index: offset } of content.matchAll(pattern)) {
      const start = rule === 'privatekey' ? offset : offset + match.indexOf(text);
      matches.push({ rule, text, offset, start, end: offset + match.length });
    }
  }
  const vendorFindings = matches
    .filter(({ rule, text }) => !PLACEHOLDER.test(text) && !RULES[rule]!.falsePositive?.test(text))
    .map(({ rule, text, ...range }) => ({
      kind: RULES[rule]!.kind,
      secret: text.replace(/\s/g, ''),
      ...range,
    }));
  const genericFindings = [...findGenericSecrets(path, content)].map((finding) => ({
    ...finding,
    secret: content.slice(finding.start, finding.end),
  }));
  return [...vendorFindings, ...genericFindings];
}
