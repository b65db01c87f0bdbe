const baseStyle = `
:root {
  color-scheme: light dark;
  --page: #ffffff; --ink: #1c2024; --faint: #5c636b; --line: #d9dde2;
  --good: #14652f; --good-wash: #e8f5ec; --extra: #0b50a8; --extra-wash: #e4eefc;
  --bad: #b3201a; --bad-wash: #fdeceb; --doubt: #7a4d00;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #14171a; --ink: #e8eaed; --faint: #a0a8b1; --line: #343a41;
    --good: #7fd99a; --good-wash: #172a1e; --extra: #93c1ff; --extra-wash: #16263d;
    --bad: #ff958c; --bad-wash: #351b1a; --doubt: #f0c36b;
  }
}
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; }
main { max-width: 96rem; margin: auto; padding: 1rem 1.25rem 3rem; }
p, li, h1, h2 { overflow-wrap: anywhere; }
h1 { font-size: 1.6rem; margin-bottom: 0; }
main > h2 { margin: 1.75rem 0 0.5rem; }
h2 { font-size: 1.1rem; }
li { margin: 0.3rem 0; }
table { border-spacing: 0; margin: 1rem 0; }
th, td { padding: 0.15rem 0.25rem; border-bottom: 1px solid var(--line); }
th { background: var(--page); }
small { display: block; font-weight: normal; color: var(--faint); }`;

/** A page in one file, for light and dark, that may load nothing and run no script. `title` and `body` are HTML. */
export function htmlPage({ title, style, body }: { title: string; style: string; body: string }): string {
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${baseStyle}${style}</style>
</head>
<body>
<main>
<h1>${title}</h1>
${body}
</main>
</body>
</html>
`;
}
