export const CART_PATH = 'src/cart.js';
export const PRICES_PATH = 'docs/prices.md';
export const BANNER_PATH = 'src/banner.js';

/** File contents by path. The two lines that agents edit in CART_PATH are far enough apart to merge cleanly. */
export const SAMPLE_FILES: Record<string, string> = {
  'README.md': '# Honey shop\n\nA scratch project for `hive demo`.\n',
  'serve.sh':
    'echo "Pretending to serve the shop"\nwhile sleep 2; do echo "$(date +%T) GET /cart 200"; done\n',
  [BANNER_PATH]: "export const banner = 'Fresh honey';\n",
  [PRICES_PATH]: '# Prices\n\nA jar costs 8 euros.\n',
  [CART_PATH]: `const DISCOUNT_PERCENT = 0;

export function subtotal(items) {
  return items.reduce((sum, { price, count }) => sum + price * count, 0);
}

export function total(items) {
  const goods = subtotal(items) * (1 - DISCOUNT_PERCENT / 100);
  return goods + shipping(goods);
}

function shipping(goods) {
  const FREE_FROM = 100;
  return goods >= FREE_FROM ? 0 : 5;
}
`,
};
