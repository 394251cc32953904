import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { Dimmed } from '../ui/cells';
import type { Column } from '../ui/data-table';
import { share, whole } from './numbers';
import classes from './usage.module.css';

interface Figure {
  label: string;
  amount: string;
  detail?: string;
}

export function refusalFigure(label: string, refused: number, requests: number): Figure {
  return {
    label,
    amount: share(refused, requests),
    detail: `${whole(refused)} of ${whole(requests)} requests`,
  };
}

/** A row of headline numbers. */
export function Figures({ figures }: { figures: (Figure | false | undefined)[] }): ReactNode {
  return (
    <dl className={classes.figures}>
      {figures.map(
        (figure) =>
          figure && (
            <div key={figure.label}>
              <dt>{figure.label}</dt>
              <dd>
                <span className={classes.amount}>{figure.amount}</span>
                {figure.detail && (
                  <Text size="xs" c="dimmed">
                    {figure.detail}
                  </Text>
                )}
              </dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** A column of counts, in which the zeros recede. */
export function countColumn<Row>(title: string, countOf: (row: Row) => number | undefined): Column<Row> {
  return {
    title,
    cell(row) {
      const count = countOf(row);
      return (
        <span className={classes.number}>
          {count ? whole(count) : <Dimmed>{count === 0 ? '0' : '–'}</Dimmed>}
        </span>
      );
    },
  };
}
