import { Module } from '@nestjs/common';
import { CustomerReaderModule } from '../customers/customer-reader.module';
import { TenantDirectoryModule } from '../tenants/tenant-directory.module';
import { VersionsModule } from '../versions/versions.module';
import { ExplainController } from './explain.controller';
import { ExplainService } from './explain.service';

@Module({
  imports: [CustomerReaderModule, TenantDirectoryModule, VersionsModule],
  controllers: [ExplainController],
  providers: [ExplainService],
})
export class ExplainModule {}
