import { notifications } from '@mantine/notifications';
import { awaitDelivery, type DeliverySubject } from '@weir/contracts';
import { call } from '../api/client';

const RETRY_INTERVAL_MS = 1000;

/** Says `done` once a saved change has reached every node, and until then why it has not. */
export async function notifyDelivery(subject: DeliverySubject, done: string): Promise<void> {
  const dismissed = new AbortController();
  const id = notifications.show({
    loading: true,
    autoClose: false,
    message: 'Saved. Sending it to the nodes…',
    onClose: () => dismissed.abort(),
  });
  for (let problem; (problem = await awaitDelivery(call, subject));) {
    notifications.update({
      id,
      loading: false,
      color: 'yellow',
      title: 'Saved, but not yet in force',
      message: problem,
    });
    await new Promise((resolve) => setTimeout(resolve, RETRY_INTERVAL_MS));
    if (dismissed.signal.aborted) return;
  }
  notifications.hide(id);
  notifications.show({ message: done });
}
