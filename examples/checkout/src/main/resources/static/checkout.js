import { guardForm, pendingKey } from './onceguard/index.js';

const tell = (...parts) => document.getElementById('news').replaceChildren(...parts);

async function show(response) {
  const body = await response.json();
  if (pendingKey(response)) {
    const link = Object.assign(document.createElement('a'), { href: body.confirmAt, target: '_blank' });
    link.append('Confirm the payment with your bank.');
    tell(body.confirmAt ? link : 'Your bank is at work.');
  } else {
    tell(response.ok ? `Paid. Your order is ${body.number}.` : (body.detail ?? 'The payment was turned away.'));
  }
}

guardForm(document.getElementById('checkout'), {
  status: '/status/checkout',
  request: (fields) => ({
    headers: { 'Content-Type': 'application/json', 'X-XSRF-TOKEN': document.cookie.match(/XSRF-TOKEN=([^;]*)/)?.[1] },
    body: JSON.stringify(Object.fromEntries(fields)),
  }),
  onResponse: show,
  onSettled: ({ ok }) => tell(ok ? 'Paid.' : 'You have not been charged.'),
  onError: () => tell('This may be paid. Do not pay again: this page will say.'),
});
