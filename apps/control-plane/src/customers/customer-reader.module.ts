import { Module } from '@nestjs/common';
import { CustomerReader } from './customer-reader';

/** Apart from CustomersModule, which imports PublishingModule, so that PublishingModule can read them too. */
@Module({ providers: [CustomerReader], exports: [CustomerReader] })
export class CustomerReaderModule {}
