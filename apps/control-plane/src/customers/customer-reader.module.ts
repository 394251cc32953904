import { Module } from '@nestjs/common';
import { CustomerFinder } from './customer-finder';
import { CustomerReader } from './customer-reader';

/** Apart from CustomersModule, which imports PublishingModule, so that PublishingModule can read them too. */
@Module({ providers: [CustomerFinder, CustomerReader], exports: [CustomerFinder, CustomerReader] })
export class CustomerReaderModule {}
