// Preselects the browser's time zone.
const zoneSelect = document.querySelector("select[name=time_zone]");
const browserZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if ([...zoneSelect.options].some((option) => option.value === browserZone)) zoneSelect.value = browserZone;
