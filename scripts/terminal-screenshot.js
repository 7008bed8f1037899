// Renders the output of `tmux capture-pane -e` as a PNG, cell by cell.
import stringWidth from 'string-width';

const THEMES = {
  dark: {
    background: '#15171c',
    foreground: '#dfe2e7',
    31: '#f58585',
    32: '#6fcf8b',
    33: '#e6b450',
    35: '#d39bf0',
    36: '#62c0dd',
    94: '#8fb0ff',
  },
  light: {
    background: '#ffffff',
    foreground: '#22252a',
    31: '#bf2a2a',
    32: '#1b7237',
    33: '#8c5a00',
    35: '#8a35b0',
    36: '#0a6c8c',
    94: '#2553c7',
  },
};
// eslint-disable-next-line no-control-regex
const SGR_SEQUENCE = /\x1b\[([\d;]*)m/;
const SGR_STYLES = {
  0: { bold: false, dim: false, inverse: false, colour: 'foreground' },
  1: { bold: true },
  2: { dim: true },
  7: { inverse: true },
  22: { bold: false, dim: false },
  27: { inverse: false },
  39: { colour: 'foreground' },
  49: {},
};

export async function renderTerminal(browser, capture, path, theme = 'dark') {
  const colours = THEMES[theme];
  const style = { ...SGR_STYLES[0] };
  const renderCell = ({ segment }) => {
    const foreground = colours[style.colour];
    const colourCss = style.inverse
      ? `color:${colours.background};background:${foreground}`
      : `color:${foreground}`;
    const css = `${colourCss};width:${stringWidth(segment) * 9}px;font-weight:${style.bold ? 700 : 400};opacity:${style.dim ? 0.55 : 1}`;
    return `<span style="${css}">${[...segment].map((character) => `&#${character.codePointAt(0)};`).join('')}</span>`;
  };
  const renderPart = (part, index) => {
    if (index % 2 === 0) return [...new Intl.Segmenter().segment(part)].map(renderCell).join('');
    for (const code of part.split(';')) Object.assign(style, SGR_STYLES[Number(code)] ?? { colour: code });
    return '';
  };
  const renderRow = (text) => `<div>${text.split(SGR_SEQUENCE).map(renderPart).join('')}</div>`;
  const rows = capture.replace(/\n$/, '').split('\n').map(renderRow);

  const page = await browser.newPage({ viewport: { width: 100, height: 100 } });
  await page.setContent(`<style>
    body { margin: 0; width: max-content; padding: 10px; background: ${colours.background}; }
    div { display: flex; height: 18px; font: 15px/18px 'DejaVu Sans Mono', monospace; white-space: pre; }
  </style>${rows.join('')}`);
  await page.locator('body').screenshot({ path });
  await page.close();
}
