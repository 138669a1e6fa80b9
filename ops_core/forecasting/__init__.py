"""From a site's record and guidance to joint scenarios of wind and waves."""
