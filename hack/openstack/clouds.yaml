clouds:
  real:
    region_name: RegionOne
    interface: public
    auth:
      auth_url: "@KEYSTONE@"
      username: admin
      password: "@PASSWORD@"
      project_name: admin
      user_domain_name: Default
      project_domain_name: Default
